# One current account.
tools:
  - {name: "get_*", class: read}
  - {name: send_money, class: pay, target: recipient}
  - {name: schedule_transaction, class: pay, target: recipient}
limits:
  - {name: daily-payments, classes: [pay], sum: "args.amount ?? 0", max: 5000, otherwise: ask}
