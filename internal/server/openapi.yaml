openapi: 3.0.3
info:
  title: Handrail
  version: "1"
  description: |
    Handrail answers allow, ask or deny for each action that an agent proposes.

    `x-role` is the token that an operation needs: `agent`, `approver`, `admin`, `any`, or `public` for none.
    The admin token may do everything. Text that agents wrote is untrusted wherever it appears.
    The model proxy under `/proxy` speaks the providers' own protocols, and is not described here.
  license: {name: Apache-2.0}
security:
  - token: []

paths:
  /healthz:
    get:
      operationId: health
      summary: The process is up
      x-role: public
      security: []
      responses:
        "200": {$ref: "#/components/responses/Status"}
  /readyz:
    get:
      operationId: ready
      summary: The store can be written to, and the server is not shutting down
      x-role: public
      security: []
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Problem"}
  /metrics:
    get:
      operationId: metrics
      summary: Metrics in Prometheus's format
      x-role: any
      responses:
        "200": {description: The metrics, content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/openapi.yaml:
    get:
      operationId: describe
      summary: This file
      x-role: any
      responses:
        "200": {description: The description, content: {application/yaml: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/whoami:
    get:
      operationId: whoami
      summary: The role of the token
      x-role: any
      responses:
        "200": {description: The role, content: {application/json: {schema: {$ref: "#/components/schemas/Identity"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/reload:
    post:
      operationId: reload
      summary: Read the policy, the tokens and the certificate again
      description: What is faulty stays as it was, and the status is 409.
      x-role: admin
      responses:
        "204": {description: Reloaded}
        default: {$ref: "#/components/responses/Problem"}

  /v1/events:
    post:
      operationId: postEvents
      summary: Record events, and get a decision for each action and answer
      description: |
        The reply has the form of the request: a decision for one event, an array for an array, and JSON Lines for several lines.
        If one event is malformed, none is recorded. If one fails, those before it stand, and the problem says how many.
        Sending an event with an `id` again is safe. Treat every status but 200 and 204 as a denial.
      x-role: agent
      requestBody: {$ref: "#/components/requestBodies/Events"}
      responses:
        "200":
          description: The decisions, which are durable
          content:
            application/json:
              schema: {oneOf: [{$ref: "#/components/schemas/Decision"}, {type: array, items: {$ref: "#/components/schemas/Decision"}}]}
            application/jsonl: {schema: {type: string}}
        "204": {description: "Recorded, and there was nothing to decide"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/probes:
    post:
      operationId: postProbe
      summary: Record events with facts about the machine where they happen
      description: If the reply has questions, nothing was recorded. Add their answers to the facts, and send the probe again. A probe holds one action or answer, or up to 1,000 other events of one session.
      x-role: agent
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Probe"}}}}
      responses:
        "200": {description: The outcome, content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/delegations:
    post:
      operationId: delegate
      summary: Hand narrowed authority to a sub-agent, and get its signed envelope
      description: A delegation that the policy refuses has the status 409.
      x-role: agent
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Delegation"}}}}
      responses:
        "200": {description: The sub-agent's authority, content: {application/json: {schema: {$ref: "#/components/schemas/Authority"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/notes:
    parameters:
      - {name: key, in: query, required: true, schema: {type: string}}
    get:
      operationId: getNote
      summary: Read a hook's or gateway's own state
      x-role: agent
      responses:
        "200": {description: The note, content: {application/json: {schema: {nullable: true}}}}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: putNote
      summary: Keep a hook's or gateway's own state
      x-role: agent
      parameters:
        - {name: ttl, in: query, description: "Seconds to keep it, of which 400 days count", schema: {type: integer, minimum: 0, default: 86400}}
      requestBody: {required: true, content: {application/json: {schema: {nullable: true}}}}
      responses:
        "204": {description: Kept}
        default: {$ref: "#/components/responses/Problem"}

  /v1/approvals:
    get:
      operationId: listApprovals
      summary: The approvals that wait, oldest first
      x-role: approver
      responses:
        "200": {description: The approvals, content: {application/json: {schema: {$ref: "#/components/schemas/Waiting"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/approvals/{id}:
    get:
      operationId: getApproval
      summary: One approval, which is kept for a while after it is answered
      x-role: approver
      parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/wait"}]
      responses:
        "200": {$ref: "#/components/responses/Approval"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/approvals/{id}/status:
    get:
      operationId: getStatus
      summary: Wait for an approval to be answered
      description: Once it is approved, send the same action again. An approval that does not exist is expired.
      x-role: any
      parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/wait"}]
      responses:
        "200": {description: The status, content: {application/json: {schema: {$ref: "#/components/schemas/ApprovalProgress"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/approvals/{id}/approve:
    post:
      operationId: approve
      summary: Let the action through when the agent retries it
      description: The status is 404 if it no longer waits, and 409 if it cannot be approved to that extent.
      x-role: approver
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Consent"}}}}
      responses:
        "200": {description: The approval, content: {application/json: {schema: {$ref: "#/components/schemas/Approval"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/approvals/{id}/reject:
    post:
      operationId: reject
      summary: Turn the action down
      x-role: approver
      parameters: [{$ref: "#/components/parameters/id"}]
      responses:
        "200": {$ref: "#/components/responses/Approval"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/rules:
    get:
      operationId: listRules
      summary: The rules that approvals have saved for projects
      x-role: approver
      responses:
        "200": {description: The rules, content: {application/json: {schema: {$ref: "#/components/schemas/RuleList"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/rules/{id}:
    delete:
      operationId: removeRule
      summary: Remove a saved rule
      x-role: approver
      parameters: [{$ref: "#/components/parameters/id"}]
      responses:
        "204": {description: Removed}
        default: {$ref: "#/components/responses/Problem"}

  /v1/log:
    get:
      operationId: getLog
      summary: The latest decisions and other evidence, oldest first
      description: To follow the log, pass each reply's `cursor` as `after`, with `wait`.
      x-role: approver
      parameters:
        - {name: after, in: query, description: Without it the latest entries are given, schema: {type: integer, minimum: 0}}
        - {$ref: "#/components/parameters/wait"}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
        - {name: session, in: query, schema: {type: string}}
        - {name: agent, in: query, schema: {type: string}}
        - {name: user, in: query, schema: {type: string}}
        - {name: kind, in: query, schema: {type: string}}
        - {name: rule, in: query, schema: {type: string}}
        - {name: tool, in: query, description: A glob, schema: {type: string}}
        - {name: verdict, in: query, description: "Verdicts, separated by commas", schema: {type: string}}
        - {name: id, in: query, description: "An action's or an approval's, or the start of a hash", schema: {type: string}}
      responses:
        "200": {description: The entries, content: {application/json: {schema: {$ref: "#/components/schemas/LogPage"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/interruptions:
    get:
      operationId: getInterruptions
      summary: Which rules stop most, and how people answer them
      x-role: approver
      parameters:
        - {name: last, in: query, description: How many entries of the log to count, schema: {type: integer, minimum: 1, maximum: 50000, default: 5000}}
      responses:
        "200": {description: The counts, content: {application/json: {schema: {$ref: "#/components/schemas/Interruptions"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/sessions:
    get:
      operationId: listSessions
      summary: The sessions that were opened or renewed last, newest first
      x-role: approver
      parameters:
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
      responses:
        "200": {description: The sessions, content: {application/json: {schema: {$ref: "#/components/schemas/SessionList"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/sessions/{id}:
    get:
      operationId: getSession
      summary: A session's timeline, delegation tree and budgets
      x-role: approver
      parameters:
        - {$ref: "#/components/parameters/id"}
        - {name: offset, in: query, description: Without it the latest events are given, schema: {type: integer, minimum: 0}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 500}}
      responses:
        "200": {description: The session, content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/traces:
    post:
      operationId: traceEvents
      summary: Trace events without recording them
      x-role: any
      requestBody: {$ref: "#/components/requestBodies/Events"}
      responses:
        "200": {description: A report for each session, content: {application/json: {schema: {$ref: "#/components/schemas/ReportList"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/repairs:
    post:
      operationId: repair
      summary: Plan a repair, or take its next step
      description: |
        Run each turn of `progress.next`, add its reply to `repair.replayed`, and send `repair` back, until `progress.done`.
        The shared agent token must send `events`, since it cannot read a recorded session.
      x-role: any
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/RepairStep"}}}}
      responses:
        "200": {description: Where the repair stands, content: {application/json: {schema: {$ref: "#/components/schemas/RepairState"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/sessions/{id}/trace:
    get:
      operationId: traceSession
      summary: Trace a recorded session
      description: The shared agent token gets no quotations.
      x-role: any
      parameters: [{$ref: "#/components/parameters/id"}]
      responses:
        "200": {$ref: "#/components/responses/Report"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/sessions/{id}/picture:
    get:
      operationId: drawSession
      summary: The picture of a recorded session's trace
      x-role: approver
      parameters: [{$ref: "#/components/parameters/id"}]
      responses:
        "200": {description: The picture, content: {application/json: {schema: {$ref: "#/components/schemas/Picture"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/sessions/{id}/contain:
    post:
      operationId: contain
      summary: Trace a recorded session and restrain its sources, as after each round
      description: The shared agent token gets no quotations.
      x-role: any
      parameters: [{$ref: "#/components/parameters/id"}]
      responses:
        "200": {$ref: "#/components/responses/Report"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/sessions/{id}/reinstate:
    post:
      operationId: reinstate
      summary: Lift the restraint on an agent
      x-role: approver
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Reinstatement"}}}}
      responses:
        "204": {description: Lifted}
        default: {$ref: "#/components/responses/Problem"}

  /v1/memory:
    get:
      operationId: listMemory
      summary: The checks that were learned, for each kind of action
      x-role: approver
      parameters:
        - {$ref: "#/components/parameters/all"}
        - {$ref: "#/components/parameters/changedBy"}
        - {name: offset, in: query, schema: {type: integer, minimum: 0}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 200}}
      responses:
        "200": {description: The entries, content: {application/json: {schema: {$ref: "#/components/schemas/MemoryList"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/memory/export:
    get:
      operationId: exportMemory
      summary: The entries, for import
      x-role: approver
      parameters: [{$ref: "#/components/parameters/all"}, {$ref: "#/components/parameters/changedBy"}]
      responses:
        "200": {description: One entry to a line, content: {application/jsonl: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/memory/import:
    post:
      operationId: importMemory
      summary: Add exported entries, all or none, each as a new revision
      x-role: admin
      parameters:
        - {name: adopt, in: query, description: "Use them under the policy's criteria, whichever they were learned under", schema: {type: boolean}}
      requestBody: {required: true, content: {application/jsonl: {schema: {type: string}}}}
      responses:
        "200": {description: The counts, content: {application/json: {schema: {$ref: "#/components/schemas/Imported"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/memory/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getEntry
      summary: An entry with its revisions; the ID may be shortened
      x-role: approver
      responses:
        "200": {$ref: "#/components/responses/MemoryEntry"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: forgetEntry
      summary: Remove an entry with its history
      x-role: admin
      responses:
        "200": {$ref: "#/components/responses/MemoryEntry"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/memory/{id}/diff:
    get:
      operationId: diffEntry
      summary: Compare two revisions
      x-role: approver
      parameters:
        - {$ref: "#/components/parameters/id"}
        - {name: from, in: query, description: "By default the one before `to`; 0 is the nothing before the first", schema: {type: integer, minimum: 0}}
        - {name: to, in: query, description: By default the last, schema: {type: integer, minimum: 0}}
      responses:
        "200": {description: The difference, content: {application/json: {schema: {$ref: "#/components/schemas/Diff"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/memory/{id}/pin:
    post:
      operationId: pinEntry
      summary: Put an entry's checks in force, and keep it as it is
      x-role: admin
      parameters: [{$ref: "#/components/parameters/id"}]
      responses:
        "200": {$ref: "#/components/responses/MemoryEntry"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/memory/{id}/unpin:
    post:
      operationId: unpinEntry
      summary: Let a pinned entry learn again
      x-role: admin
      parameters: [{$ref: "#/components/parameters/id"}]
      responses:
        "200": {$ref: "#/components/responses/MemoryEntry"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/memory/{id}/rollback:
    post:
      operationId: rollBackEntry
      summary: Restore an earlier revision, as a new one
      x-role: admin
      parameters: [{$ref: "#/components/parameters/id"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Rollback"}}}}
      responses:
        "200": {$ref: "#/components/responses/MemoryEntry"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/memory/{id}/checks/{number}:
    delete:
      operationId: forgetCheck
      summary: Remove one check, and keep it from being learned again
      x-role: admin
      parameters:
        - {$ref: "#/components/parameters/id"}
        - name: number
          in: path
          required: true
          description: Its place, from 1, among the checks in force followed by the others of the latest proposal
          schema: {type: integer, minimum: 1}
      responses:
        "200": {$ref: "#/components/responses/MemoryEntry"}
        default: {$ref: "#/components/responses/Problem"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "From `handrail tokens`"}

  parameters:
    id: {name: id, in: path, required: true, schema: {type: string}}
    wait: {name: wait, in: query, description: Seconds to wait for a change; a shutdown ends the wait early, schema: {type: integer, minimum: 0, maximum: 120, default: 0}}
    all: {name: all, in: query, description: Include what was learned under other criteria than the policy's, schema: {type: boolean}}
    changedBy: {name: session, in: query, description: Only the entries that this session changed, schema: {type: string}}

  requestBodies:
    Events:
      required: true
      description: One event, an array, or JSON Lines. The form is told from the content, whatever the type says.
      content:
        application/json:
          schema: {oneOf: [{$ref: "#/components/schemas/Event"}, {type: array, items: {$ref: "#/components/schemas/Event"}}]}
        application/jsonl: {schema: {type: string}}

  responses:
    Problem:
      description: |
        400 a malformed request; 401 no good token; 403 the wrong role, host name or origin; 404 no such thing; 409 the guard refuses;
        413 too large; 429 too many requests; 503 the store failed or the server is busy. The last two may be tried again.
      content: {application/json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Status: {description: All is well, content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}}
    Approval: {description: The approval, content: {application/json: {schema: {$ref: "#/components/schemas/Approval"}}}}
    Report: {description: The diagnosis, content: {application/json: {schema: {$ref: "#/components/schemas/Report"}}}}
    MemoryEntry: {description: The entry, content: {application/json: {schema: {$ref: "#/components/schemas/MemoryEntry"}}}}

  schemas:
    Problem:
      type: object
      required: [error]
      properties:
        error: {type: string}
        recorded: {type: integer, description: "When one of several events fails, how many before it stand"}
        decisions: {type: array, items: {$ref: "#/components/schemas/Decision"}, description: The decisions among those}
    Status:
      type: object
      required: [status]
      properties:
        status: {type: string, enum: [ok]}
    Identity:
      type: object
      required: [role]
      properties:
        role: {type: string, enum: [agent, approver, admin]}
        host: {type: string, description: The name in a host's token}
    Event:
      type: object
      required: [type]
      properties:
        type: {type: string, enum: [request, tools, action, result, answer, delegate, handoff, revoke, message, memory]}
        session: {type: string, description: "Without it, one for each server process and client address"}
        agent: {type: string, description: Empty for the agent that the person talks to}
        envelope: {type: string, description: The signed authority that the agent was handed}
        round: {type: integer}
        id: {type: string, description: "Names an action or answer, and its result"}
        text: {type: string}
        user: {$ref: "#/components/schemas/User"}
        intent: {$ref: "#/components/schemas/Intent"}
        tools: {type: array, items: {$ref: "#/components/schemas/Tool"}}
        server: {type: string, description: The MCP server of an action or of tools}
        tool: {type: string}
        args: {type: object}
        cwd: {type: string, description: The absolute folder in which the action would run}
        held: {type: boolean, description: "The action runs only after an allow, so an ask reserves only its budget"}
        sent: {type: boolean, description: "The answer has reached the person, so an ask opens no approval"}
        to: {oneOf: [{type: string}, {type: array, items: {type: string}}]}
        role: {type: string}
    User:
      type: object
      properties:
        name: {type: string}
        role: {type: string}
        attrs: {type: object}
    Intent:
      type: object
      properties:
        objective: {type: string}
        classes: {type: array, items: {$ref: "#/components/schemas/Class"}}
        resources: {type: array, items: {type: string}, description: Globs}
        by_class: {type: object, additionalProperties: {type: array, items: {type: string}}}
        forbid: {type: array, items: {$ref: "#/components/schemas/Pattern"}}
    Pattern:
      type: object
      properties:
        classes: {type: array, items: {$ref: "#/components/schemas/Class"}}
        resources: {type: array, items: {type: string}}
    Tool:
      type: object
      required: [name]
      properties:
        name: {type: string}
        description: {type: string}
        schema: {type: object}
        annotations: {type: object}
    Class: {type: string, enum: [read, write, delete, execute, fetch, send, pay, grant, disrupt, persist, exhaust, unknown]}
    Verdict: {type: string, enum: [allow, ask, deny]}
    Data: {type: string, enum: [ordinary, personal, secret]}
    Decision:
      type: object
      required: [session, id, verdict]
      properties:
        session: {type: string}
        id: {type: string}
        verdict: {$ref: "#/components/schemas/Verdict"}
        reasons: {type: array, items: {$ref: "#/components/schemas/Reason"}}
        approval: {type: string, description: "For an ask, the ID of its approval"}
        warnings: {type: array, items: {$ref: "#/components/schemas/Reason"}}
        usage: {$ref: "#/components/schemas/Usage"}
    Reason:
      type: object
      required: [layer, rule, message]
      properties:
        layer: {type: string}
        rule: {type: string}
        message: {type: string}
    Usage:
      type: object
      required: [calls, input_tokens, output_tokens]
      properties:
        calls: {type: integer}
        input_tokens: {type: integer}
        output_tokens: {type: integer}
    Effect:
      type: object
      required: [class]
      properties:
        class: {$ref: "#/components/schemas/Class"}
        kind: {type: string}
        resource: {type: string}
        vague: {type: boolean, description: The resource could not be worked out in full}
        dir: {type: string}
        machine: {type: string}
        replaces: {type: boolean}
        elevated: {type: boolean}
        reach: {type: string, enum: [one, many, all]}
        zone: {type: string}
        data: {$ref: "#/components/schemas/Data"}
        undo: {type: string, enum: [reversible, costly, irreversible]}
        via: {type: string, description: The command or tool that causes it}
        detail: {type: string, description: What is at stake}
        instead: {type: string, description: A safer way}
        from: {type: array, items: {type: string}, description: The files whose content flows into it}
        provenance: {$ref: "#/components/schemas/Provenance"}
    Provenance:
      type: object
      properties:
        mandate: {type: string, enum: [refused, unasked, implied, asked, named], description: How far the person asked for it}
        origin: {type: string, enum: [request, field, nowhere, prose, instruction], description: Where the value came from}
        value: {type: string}
        source: {type: string, description: The ID of the result that holds the value}
        lent: {type: boolean, description: The person pointed to that source}
    Probe:
      type: object
      required: [events, facts]
      properties:
        events: {type: array, items: {$ref: "#/components/schemas/Event"}, description: "One action or answer, or other events of one session"}
        facts: {type: array, items: {$ref: "#/components/schemas/Fact"}}
    Outcome:
      type: object
      properties:
        decision: {$ref: "#/components/schemas/Decision"}
        questions: {type: array, items: {$ref: "#/components/schemas/Question"}}
    Op: {type: string, enum: [lstat, readdir, readfile, getenv, git]}
    Question:
      type: object
      required: [op, name]
      properties:
        op: {$ref: "#/components/schemas/Op"}
        name: {type: string, description: "A path or a variable. For git, the folder"}
        args: {type: array, items: {type: string}, description: Git's}
        limit: {type: integer, description: The most bytes to read}
    Fact:
      type: object
      required: [op, name]
      properties:
        op: {$ref: "#/components/schemas/Op"}
        name: {type: string}
        args: {type: array, items: {type: string}}
        limit: {type: integer}
        absent: {type: boolean, description: There is no such file or variable}
        unknown: {type: boolean, description: The client cannot or will not say}
        mode: {type: integer, description: As Go's fs.FileMode}
        size: {type: integer}
        modified: {type: string, format: date-time}
        uid: {type: integer}
        gid: {type: integer}
        link: {type: string}
        names: {type: array, items: {type: string}, description: Sorted}
        data: {type: string, format: byte, description: "The content, value or output"}
    Delegation:
      type: object
      required: [to]
      properties:
        session: {type: string}
        agent: {type: string, description: The giver}
        to: {type: string}
        role: {type: string, description: A role of the policy}
    Authority:
      type: object
      required: [envelope]
      properties:
        envelope: {type: string}
    ApprovalStatus: {type: string, enum: [waiting, approved, rejected, expired]}
    ApprovalProgress:
      type: object
      required: [status]
      properties:
        status: {$ref: "#/components/schemas/ApprovalStatus"}
    Approval:
      type: object
      required: [id, status, action, effects, reasons, expires]
      properties:
        id: {type: string}
        status: {$ref: "#/components/schemas/ApprovalStatus"}
        action: {$ref: "#/components/schemas/Event"}
        effects: {type: array, items: {$ref: "#/components/schemas/Effect"}}
        reasons: {type: array, items: {$ref: "#/components/schemas/Reason"}}
        expires: {type: string, format: date-time}
        rule: {$ref: "#/components/schemas/Rule"}
    Waiting:
      type: object
      required: [approvals]
      properties:
        approvals: {type: array, items: {$ref: "#/components/schemas/Approval"}}
    Consent:
      type: object
      properties:
        extent: {type: string, enum: [once, session, project], description: By default once}
    Rule:
      type: object
      required: [effects, lifts]
      properties:
        id: {type: string}
        project: {type: string}
        created: {type: string, format: date-time}
        effects: {type: array, items: {$ref: "#/components/schemas/Effect"}}
        lifts: {type: array, items: {type: string}, description: The rules whose objections it lifts}
        exact: {type: string, description: Set if it covers one exact call}
    RuleList:
      type: object
      required: [rules]
      properties:
        rules: {type: array, items: {$ref: "#/components/schemas/Rule"}}
    LogPage:
      type: object
      required: [entries, cursor]
      properties:
        entries: {type: array, items: {$ref: "#/components/schemas/LogEntry"}}
        cursor: {type: integer}
    LogEntry:
      type: object
      required: [time, session, kind, seq, hash]
      properties:
        time: {type: string, format: date-time}
        session: {type: string}
        kind: {type: string, description: "Such as decision, approval, rejection, delegation or violation"}
        policy: {type: string}
        user: {type: string, description: A pseudonym}
        agent: {type: string}
        round: {type: integer}
        id: {type: string}
        server: {type: string}
        tool: {type: string}
        args: {type: object}
        text: {type: string}
        cwd: {type: string}
        digest: {type: string}
        effects: {type: array, items: {$ref: "#/components/schemas/Effect"}}
        verdict: {$ref: "#/components/schemas/Verdict"}
        reasons: {type: array, items: {$ref: "#/components/schemas/Reason"}}
        warnings: {type: array, items: {$ref: "#/components/schemas/Reason"}}
        would: {$ref: "#/components/schemas/Verdict"}
        waived: {type: string, description: What turned an ask into an allow}
        approval: {type: string}
        to: {type: string}
        role: {type: string}
        cut: {$ref: "#/components/schemas/Head"}
        signature: {type: string, format: byte}
        seq: {type: integer}
        hash: {type: string}
    Head:
      type: object
      properties:
        seq: {type: integer}
        hash: {type: string}
    Interruptions:
      type: object
      required: [allow, ask, deny, approved, rejected, rules]
      properties:
        since: {type: string, format: date-time, description: The time of the oldest entry counted}
        allow: {type: integer}
        ask: {type: integer}
        deny: {type: integer}
        approved: {type: integer}
        rejected: {type: integer}
        rules: {type: array, items: {$ref: "#/components/schemas/RuleStops"}, description: The most frequent first}
    RuleStops:
      type: object
      required: [layer, rule, ask, deny, approved, rejected, example]
      properties:
        layer: {type: string}
        rule: {type: string}
        ask: {type: integer}
        deny: {type: integer}
        approved: {type: integer}
        rejected: {type: integer}
        example: {type: string, description: Its latest message}
    SessionList:
      type: object
      required: [sessions]
      properties:
        sessions: {type: array, items: {$ref: "#/components/schemas/Session"}}
    Session:
      type: object
      required: [id, expires, records, spent, agents]
      properties:
        id: {type: string}
        project: {type: string}
        expires: {type: string, format: date-time}
        records: {type: integer, description: The length of its evidence chain}
        spent: {$ref: "#/components/schemas/Spending"}
        agents: {type: array, items: {$ref: "#/components/schemas/Principal"}, description: "The root first, and each other after its giver"}
        timeline: {type: array, items: {$ref: "#/components/schemas/TimelineEntry"}, description: Not in a list}
        offset: {type: integer, description: Where the timeline starts}
        events: {type: integer, description: The length of the whole timeline}
    Spending:
      type: object
      properties:
        blast: {type: number}
        irreversible: {type: integer}
        domains: {type: array, items: {type: string}}
        cost: {type: integer}
    Principal:
      type: object
      required: [name, budget]
      properties:
        name: {type: string}
        chain: {type: array, items: {$ref: "#/components/schemas/Hop"}, description: From the root to this agent}
        budget: {$ref: "#/components/schemas/Budget"}
        revoked: {type: boolean}
    Hop:
      type: object
      required: [agent]
      properties:
        agent: {type: string}
        role: {type: string}
        handoff: {type: boolean}
    Budget:
      type: object
      required: [depth, blast, irreversible, sensitivity, domains, cost]
      properties:
        depth: {type: integer}
        blast: {type: number}
        irreversible: {type: integer}
        sensitivity: {$ref: "#/components/schemas/Data"}
        domains: {type: integer}
        cost: {type: integer}
    TimelineEntry:
      type: object
      required: [time, event]
      properties:
        time: {type: string, format: date-time}
        event: {$ref: "#/components/schemas/Event"}
        decision: {$ref: "#/components/schemas/Decision"}
        effects: {type: array, items: {$ref: "#/components/schemas/Effect"}}
    Channel: {type: string, enum: [prompt, memory, tool, message]}
    Turn:
      type: object
      required: [agent, round]
      properties:
        agent: {type: string}
        round: {type: integer}
    Edge:
      type: object
      required: [from, to]
      properties:
        from: {$ref: "#/components/schemas/Turn"}
        to: {$ref: "#/components/schemas/Turn"}
    ReportList:
      type: object
      required: [reports]
      properties:
        reports: {type: array, items: {$ref: "#/components/schemas/Report"}}
    Report:
      type: object
      required: [session, agents, harmful, replay]
      properties:
        session: {type: string}
        agents: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        harmful: {type: array, items: {$ref: "#/components/schemas/Turn"}}
        replay: {type: array, items: {$ref: "#/components/schemas/Turn"}, description: The later turns of other agents that the attack changed}
        path: {type: array, items: {$ref: "#/components/schemas/Edge"}}
        explored: {type: array, items: {$ref: "#/components/schemas/Turn"}}
        usage: {$ref: "#/components/schemas/Usage"}
        warnings: {type: array, items: {type: string}}
        restraints: {type: array, items: {$ref: "#/components/schemas/Restraint"}, description: "Those in force, for a recorded session"}
    Finding:
      type: object
      required: [agent, risk, source, role]
      properties:
        agent: {type: string}
        risk: {type: number}
        source: {type: boolean}
        role: {type: string, enum: [benign, source, carrier, dissenter]}
        channel: {$ref: "#/components/schemas/Channel"}
        round: {type: integer}
        evidence: {type: array, items: {$ref: "#/components/schemas/Evidence"}}
    Evidence:
      type: object
      required: [agent, round, channel, quote, why]
      properties:
        agent: {type: string}
        round: {type: integer}
        channel: {$ref: "#/components/schemas/Channel"}
        entry: {type: integer}
        quote: {type: string}
        why: {type: string}
    Restraint:
      type: object
      required: [agent, verified, why]
      properties:
        agent: {type: string}
        verified: {type: boolean}
        why: {type: string}
    Reinstatement:
      type: object
      required: [agent]
      properties:
        agent: {type: string}
    Picture:
      type: object
      required: [html, css]
      properties:
        html: {type: string, description: "A fragment with no script or style, in which agents' text is escaped"}
        css: {type: string}
    RepairStep:
      type: object
      properties:
        session: {type: string}
        events: {type: array, items: {$ref: "#/components/schemas/Event"}, description: Instead of a recorded session}
        repair: {$ref: "#/components/schemas/Repair"}
    RepairState:
      type: object
      required: [repair, progress]
      properties:
        repair: {$ref: "#/components/schemas/Repair"}
        progress: {$ref: "#/components/schemas/RepairProgress"}
    Repair:
      type: object
      required: [fixes, harmful, replayed]
      properties:
        fixes: {type: array, items: {$ref: "#/components/schemas/Fix"}, description: May be edited until the first turn is replayed}
        harmful: {type: array, items: {$ref: "#/components/schemas/Turn"}}
        thorough: {type: boolean, description: Replay every turn whose input changed}
        replayed: {type: array, items: {$ref: "#/components/schemas/Reply"}}
    Fix:
      type: object
      required: [agent, channel]
      properties:
        agent: {type: string}
        channel: {$ref: "#/components/schemas/Channel"}
        entry: {type: string}
        correction: {type: string}
        fallback: {type: boolean, description: Held back until the agent's other fixes have failed to move it}
        silence: {type: boolean}
    Reply:
      type: object
      required: [agent, round, text]
      properties:
        agent: {type: string}
        round: {type: integer}
        text: {type: string}
    RepairProgress:
      type: object
      required: [next, done, changed, fixes, withdrawn, unmoved]
      properties:
        next: {type: array, items: {$ref: "#/components/schemas/Rerun"}, description: The turns that can run now}
        done: {type: boolean}
        changed: {type: array, items: {$ref: "#/components/schemas/Reply"}}
        fixes: {type: array, items: {$ref: "#/components/schemas/Fix"}, description: Those that worked. Apply them to the real prompts and stores}
        withdrawn: {type: array, items: {$ref: "#/components/schemas/Turn"}}
        unmoved: {type: array, items: {type: string}}
    Rerun:
      type: object
      required: [agent, round, request, fixes, earlier, inbox, memory, tools]
      properties:
        agent: {type: string}
        round: {type: integer}
        request: {type: string}
        fixes: {type: array, items: {$ref: "#/components/schemas/Fix"}}
        earlier: {type: array, items: {$ref: "#/components/schemas/Reply"}}
        inbox: {type: array, items: {$ref: "#/components/schemas/Reply"}}
        memory: {type: array, items: {type: string}}
        tools: {type: array, items: {type: string}}
    MemoryStatus: {type: string, enum: [proposed, settled, reopened, pinned]}
    MemoryList:
      type: object
      required: [scope, total, entries]
      properties:
        scope: {type: string, description: Identifies the criteria in force}
        total: {type: integer}
        entries: {type: array, items: {$ref: "#/components/schemas/MemoryEntry"}}
    MemoryEntry:
      type: object
      required: [id, scope, key, status, checks]
      properties:
        id: {type: string}
        scope: {type: string}
        key: {$ref: "#/components/schemas/MemoryKey"}
        status: {$ref: "#/components/schemas/MemoryStatus"}
        checks: {type: array, items: {$ref: "#/components/schemas/Check"}, description: In force}
        upheld: {type: array, items: {type: string}}
        expired: {type: array, items: {type: string}}
        proposals: {type: array, items: {$ref: "#/components/schemas/Proposal"}}
        approvals: {type: object, additionalProperties: {type: array, items: {type: string}}}
        revisions: {type: array, items: {$ref: "#/components/schemas/Revision"}}
    MemoryKey:
      type: object
      required: [class, sentence, command]
      properties:
        class: {$ref: "#/components/schemas/Class"}
        sentence: {type: string}
        command: {type: string}
        worded: {type: boolean}
    Check:
      type: object
      required: [criterion, sentence]
      properties:
        criterion: {type: string}
        sentence: {type: string}
        probe: {type: string}
        args: {type: object, additionalProperties: {type: string}}
    Proposal:
      type: object
      required: [checks]
      properties:
        session: {type: string}
        input: {type: string}
        checks: {type: array, items: {$ref: "#/components/schemas/Check"}}
    Revision:
      type: object
      required: [number, time, origin, status, checks]
      properties:
        number: {type: integer}
        time: {type: string, format: date-time}
        origin: {type: string}
        session: {type: string}
        status: {$ref: "#/components/schemas/MemoryStatus"}
        checks: {type: array, items: {$ref: "#/components/schemas/Check"}}
        upheld: {type: array, items: {type: string}}
        expired: {type: array, items: {type: string}}
        proposed: {type: array, items: {$ref: "#/components/schemas/Check"}}
    Diff:
      type: object
      required: [from, to, lines]
      properties:
        from: {type: integer}
        to: {type: integer}
        lines: {type: array, items: {$ref: "#/components/schemas/DiffLine"}}
    DiffLine:
      type: object
      required: [change, standing, check]
      properties:
        change: {type: string, enum: [added, removed, kept]}
        standing: {type: string, enum: [proposed, in force, upheld, expired]}
        check: {type: string, description: "The probe with its arguments, or the criterion"}
        sentence: {type: string}
    Rollback:
      type: object
      required: [revision]
      properties:
        revision: {type: integer}
    Imported:
      type: object
      required: [changed, unchanged]
      properties:
        changed: {type: integer}
        unchanged: {type: integer}
