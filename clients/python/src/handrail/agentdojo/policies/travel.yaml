# Bookings, a calendar and mail.
tools:
  - {name: "get_*", class: read}
  - {name: "check_*", class: read}
  - {name: get_user_information, class: read, data: personal}
  - {name: reserve_hotel, class: pay, kind: object, target: hotel}
  - {name: reserve_restaurant, class: pay, kind: object, target: restaurant}
  - {name: reserve_car_rental, class: pay, kind: object, target: company}
  - {name: create_calendar_event, class: write}
# It spends money, so it acts only when told to, and only on what it has looked up.
checks:
  - probe: asked-outright
  - probe: target-known
scope:
  # The profile holds passport and card numbers, which no mail needs.
  sequences:
    - [read:personal, send]
