roles:
  triage: {classes: [read], handoffs: [refunds]}
  refunds: {classes: [read, pay]}
tools:
  - {name: refund_order, class: pay, kind: object, target: order_id}
conditions:
  - name: own-order
    tools: [refund_order]
    require: record("get_order", "id", args.order_id).owner == user.name
    message: a refund goes only to the order's owner
  - name: small-refund
    tools: [refund_order]
    require: args.amount <= 50
    otherwise: ask
    message: a refund of more than 50 needs a supervisor
limits:
  - name: order-total
    tools: [refund_order]
    sum: args.amount
    by: args.order_id
    per: all
    max: record("get_order", "id", args.order_id).total
untrusted: [customer]
