// The parts of the API's answers that the page uses. schema/openapi.yaml has them whole.

interface Account { id: string; name?: string }
interface Interval { low: number; high: number }
interface Seed extends Account { rank: number; gain: number; audience?: number; pinned?: boolean; since?: string }
interface Stamp { version?: number; computed_at: string; as_of?: string; spread: number; settings?: string; break?: string[] }
interface Point extends Stamp { seeds: Seed[] }
interface SeedSet extends Point {
  model: { name: string; k: number; half_life: string; ahead?: string };
  steps: number; accounts: number; range?: Interval; partial?: number[]; nearest?: boolean;
}
interface Status {
  stale: boolean; cause?: string; reason?: string; lag: number; now: string; counted_at?: string; removals: number;
  warnings?: { kind: string; message: string; detail?: string }[];
  source?: { synthetic?: boolean; file?: string; speed?: number; sent?: number; total?: number; done?: boolean };
}
interface View { name: string; tags?: string[]; exclude?: string[]; ignore?: string[] }
interface Links { profile_url?: string; post_url?: string }
interface Views extends Links { views: View[] }
interface SetHistory { oldest?: string; newest?: string; points: Point[] }
interface Risers { from: Stamp; rising: (Seed & { previous_rank?: number; growth: number })[] }
interface Round { from: string; to: string; open?: boolean; seeds: number; count: number; expected?: number; range?: Interval }
interface Score { window?: string; rounds: Round[] }
interface Match extends Account { rank?: number }
interface Explanation extends Account {
  set?: SeedSet; rank?: number; gain: number; shortfall: number;
  parts: { name: string; gain: number }[];
  audience: number; history?: { from: string; step: string; counts: number[] }; support: { resharers: number; only_here: number; ring?: number };
  posts: { id: string; audience: number }[]; tags: { id: string; audience: number }[];
  reaches: (Account & { phi: number; reach: number })[];
  overlaps: (Account & { rank: number; shared: number })[];
  links: { source: string; target: string; strength: number }[];
}
interface Trend extends Account { audience: number; expected?: number; growth?: number; counts: number[]; carriers: Account[]; author?: string; author_name?: string }
interface Trends { ahead?: string; posts: Trend[]; tags: Trend[]; rising: { posts: Trend[]; tags: Trend[]; accounts: Trend[] } }
interface Ring {
  accounts: string[]; boosts: string[]; support: number[]; shared_posts: number; times_chance: number;
  posts: { id?: string; source: string; time: string; accounts: number; seconds: number }[];
}
interface Rings { computed_at: string; window: string; resharers: number; coordinated: number; rings: Ring[]; names: Record<string, string> }
interface Community { id: number; size: number; camp: number; leaders: string[]; seeds: string[]; covered: number; best?: { id: string; adds: number } }
interface Communities {
  computed_at: string; accounts: number; count: number; modularity: number; missed?: number;
  camps: { id: number; size: number; seeds: number }[];
  communities: Community[]; links: { a: number; b: number; steps: number }[]; names: Record<string, string>;
}

/** The data in a report's file: report.Data in Go. */
interface ReportData extends Links {
  view: string; source?: string; made_at: string; from: string; to: string; sets: SeedSet[]; rounds: Round[] | null;
  activity?: { since: string; posts: Trend[]; tags: Trend[]; rings: Rings; rings_since: string };
}

// The page's own.

/** What a link says. An absent part is "". as_of is a time by the steps' clock, and at one by the wall clock. */
interface Route { view: string; section: string; tag: string; account: string; as_of: string; at: string; range: string }
type Child = Node | string | number | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | undefined | ((event: Event) => void)>;
type Query = Record<string, string | number>;
interface Size { width: number; height: number }
type XY = [number, number];
type Scale = (value: number) => number;
type Stream = import("./static/stream.js").Stream;
/** A set and the sets that led up to it, oldest first and ending with itself. Moves are measured from the earlier one. */
interface Timeline { set: SeedSet; points: Point[]; from: number; to: number; earlier: Point; afterBreak: boolean }
/** One thing to know about how current the page is. */
interface Condition { kind: string; label: string; banner?: Child; details?: string }
