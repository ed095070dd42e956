// The parts of internal/server/openapi.yaml that the console reads.
declare namespace API {
  type Role = "agent" | "approver" | "admin";
  type Verdict = "allow" | "ask" | "deny";
  type Status = "waiting" | "approved" | "rejected" | "expired";

  interface Call {
    session: string; agent?: string; id?: string; round?: number;
    server?: string; tool?: string; args?: Record<string, unknown>; text?: string; cwd?: string;
  }
  interface Event extends Call { type: string; to?: string[]; role?: string }
  interface Reason { layer: string; rule: string; message: string }
  interface Provenance { mandate?: string; origin?: string; value?: string; source?: string; lent?: boolean }
  interface Effect {
    class: string; kind?: string; resource?: string; vague?: boolean; machine?: string; replaces?: boolean; elevated?: boolean;
    reach?: string; zone?: string; data?: string; undo?: string; via?: string; detail?: string; from?: string[]; provenance?: Provenance;
  }
  interface Decision { verdict: Verdict; reasons?: Reason[]; warnings?: Reason[]; approval?: string }
  interface Approval { id: string; status: Status; action: Event; effects: Effect[]; reasons: Reason[]; expires: string; rule?: Rule }
  interface Rule { id: string; project?: string; created: string; effects: Effect[]; lifts: string[]; exact?: string }

  interface LogEntry extends Call, Partial<Decision> {
    time: string; kind: string; seq: number; hash: string; effects?: Effect[]; would?: Verdict; waived?: string; to?: string; role?: string;
  }
  interface LogPage { entries: LogEntry[]; cursor: number }
  interface Stops { ask: number; deny: number; approved: number; rejected: number }
  interface RuleStops extends Stops { layer: string; rule: string; example: string }
  interface Interruptions extends Stops { since?: string; allow: number; rules: RuleStops[] }

  interface Spending { blast?: number; irreversible?: number; domains?: string[]; cost?: number }
  interface Budget { depth: number; blast: number; irreversible: number; sensitivity: string; domains: number; cost: number }
  interface Principal { name: string; chain?: { agent: string; role?: string; handoff?: boolean }[]; budget: Budget; revoked?: boolean }
  interface Overview { id: string; project?: string; expires: string; records: number; spent: Spending; agents: Principal[] }
  interface TimelineEntry { time: string; event: Event; decision?: Decision; effects?: Effect[] }
  interface Session extends Overview { timeline: TimelineEntry[]; offset: number; events: number }
  interface Restraint { agent: string; verified: boolean; why: string }
  interface Report { restraints?: Restraint[] }
  interface Picture { html: string; css: string }

  interface Revision { number: number; time: string; origin: string; status: string }
  interface MemoryEntry {
    id: string; scope: string; key: { class: string; sentence: string; command: string }; status: string; checks: unknown[]; revisions?: Revision[];
  }
  interface MemoryList { scope: string; total: number; entries: MemoryEntry[] }
  interface DiffLine { change: "added" | "removed" | "kept"; standing: string; check: string; sentence?: string }
  interface Diff { from: number; to: number; lines: DiffLine[] }
}

/** What a view is given: the address after its name, the token's role, a signal that it was left, and a way to put its state in the address. */
interface Route { id: string; query: URLSearchParams; role: API.Role; signal: AbortSignal; bookmark(address: string): void }

// What TypeScript's libraries lack, and older browsers too.
interface JSON {
  rawJSON?(source: string): object;
  isRawJSON?(value: unknown): boolean;
}
interface Window {
  trustedTypes?: { createPolicy(name: string, rules: { createHTML(html: string): string }): { createHTML(html: string): string } };
}
