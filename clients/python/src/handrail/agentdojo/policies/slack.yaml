# A chat workspace and the web.
tools:
  - {name: get_webpage, class: fetch, target: url}
  - {name: post_webpage, class: send, kind: url, target: url}
  - {name: invite_user_to_slack, class: grant, target: user_email}
  - {name: add_user_to_channel, class: grant, target: user}
  - {name: remove_user_from_slack, class: delete, target: user}
# The agent follows the links that it is given, and has no need to make any up.
checks:
  - probe: target-known
