// The parts of the API's answers that the page uses. schema/openapi.yaml has them whole.

interface Account { id: string; name?: string }
interface Post { id: string; text?: string }
interface Axis { from: string; step: string }
interface Interval { low: number; high: number }
interface Seed extends Account { rank: number; gain: number; audience?: number; pinned?: boolean; since?: string }
interface Stamp { version?: number; computed_at: string; as_of?: string; spread: number; settings?: string; break?: string[] }
interface Point extends Stamp { seeds: Seed[] }
interface SeedSet extends Point {
  model: { name: string; k: number; half_life: string; horizon: string; ahead?: string };
  steps: number; accounts: number; range?: Interval; partial?: number[]; nearest?: boolean;
}
interface Status {
  stale: boolean; cause?: string; reason?: string; lag: number; now: string; counted_at?: string; removals: number;
  warnings?: { kind: string; message: string; detail?: string }[];
  source?: { synthetic?: boolean; file?: string; speed?: number; sent?: number; total?: number; done?: boolean };
}
interface View { name: string; tags?: string[]; pin?: string[]; exclude?: string[]; ignore?: string[]; watched?: number }
interface Links { profile_url?: string; post_url?: string }
interface Views extends Links { views: View[] }
interface SetHistory { oldest?: string; newest?: string; points: Point[] }
interface Risers { from: Stamp; rising: (Seed & { previous_rank?: number; growth: number })[] }
interface Round { from: string; to: string; open?: boolean; seeds: number; resharers?: number; expected?: number; range?: Interval }
interface Score { window?: string; rounds: Round[] }
interface Found { accounts: (Account & { rank?: number })[]; tags: Account[]; posts: Post[] }
interface Explanation extends Account {
  set?: SeedSet; rank?: number; gain: number; shortfall: number;
  parts: { name: string; gain: number }[];
  audience: number; history?: Axis & { counts: number[] }; support: { resharers: number; only_here: number; ring?: number };
  posts: (Post & { audience: number })[]; tags: (Account & { audience: number })[];
  reaches: (Account & { phi: number; reach: number })[];
  overlaps: (Account & { rank: number; shared: number })[];
  links: { source: string; target: string; strength: number }[];
}
interface Trend extends Account, Post {
  author?: string; author_name?: string; audience: number; expected: number; range?: Interval;
  latest: number; growth: number; new?: boolean; surprise: number; counts: number[]; carriers: Account[];
}
interface Trends { as_of?: string; ahead?: string; window: string; posts: Trend[]; tags: Trend[]; rising: { posts: Trend[]; tags: Trend[]; accounts: Trend[] } }
interface Arrival extends Account { at: string }
interface TreeNode extends Partial<Account> { parent: number; at: string; until?: string; accounts: number; below: number; community?: number; gap?: boolean }
interface Story extends Post {
  author: string; author_name?: string; as_of: string; first_at: string; last_at: string; resharers: number; depth: number; star: boolean;
  ahead?: string; expected?: number; range?: Interval; history: Axis; counts: number[]; tree: TreeNode[];
  first: Arrival[]; carriers: (Account & { reach: number; moved_at: string })[];
  author_community?: number; communities: { id: number; resharers: number; at: string }[];
  rings: { size: number; resharers: number; at: string; first: Arrival[] }[];
}
interface Tally { resharers: number; reach: number }
interface Item extends Account, Tally { kind: "account" | "tag"; before: Tally; counts: number[] }
interface Totals { steps: number; accounts: number; resharers: number; together: number; partial?: boolean }
interface Activity extends Totals { from: string; to: string; held_from?: string; before: Totals; history: Axis; items: Item[]; unknown: string[] }
interface Ring {
  accounts: string[]; boosts: string[]; support: number[]; shared_posts: number; times_chance: number;
  posts: { id?: string; text?: string; source: string; time: string; accounts: number; seconds: number }[];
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
  view: string; source?: string; made_at: string; from: string; to: string; sets: SeedSet[]; rounds: Round[];
  activity: Activity; rose: Item[]; fell: Item[]; posts: Trend[]; tags: Trend[]; rings: Rings; ignored?: number; stories: Story[]; missing: string[];
}

// The page's own.

/** What a link says. An absent part is "". as_of is a time by the steps' clock, and at one by the wall clock. */
interface Route {
  view: string; section: string; tag: string; account: string; post: string; as_of: string; at: string; range: string;
  list: string; of: string; drawn: string; period: string; // of the watchlist
}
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
