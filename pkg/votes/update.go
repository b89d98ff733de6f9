package votes

import (
	"encoding/json"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// Header opens a feed. It holds for as long as the feed lasts: when any of it
// would change, the standings aside, the feed ends and the seeder starts again.
type Header struct {
	Params     Params            `json:"params"`
	Topic      string            `json:"topic"`
	TopicID    string            `json:"topic_id"`
	Partitions int               `json:"partitions"` // in the topic, whoever owns them
	Claims     map[int32]Claim   `json:"claims"`     // the homes that this feed answers for; its commits may carry others too
	Standings  *voting.Standings `json:"standings"`
	// Resumed lists the claimed partitions that go on from the cursor of a [Resume]. The others come as a snapshot.
	// The reader must first drop what Standings rule out: the store no longer has the names to tell it by.
	Resumed []int32 `json:"resumed"`
}

// Resume says that a reader holds some partitions as of a [Position.Cursor]. The zero value asks for everything.
type Resume struct {
	Cursor     string
	Partitions []int32
}

// Claim says that an ingester owns a partition.
type Claim struct {
	// Generation is the consumer group's. Of two claims, the higher stands.
	Generation int32 `json:"generation"`
	// Partial says that steps within the horizon were gone from the log before they could be read.
	Partial bool `json:"partial,omitempty"`
}

// Update is one message of a feed: first the pieces of a snapshot, then one
// for each commit, and an empty one when there has been none for a while.
type Update struct {
	Changes []Change
	// Position is nil until the snapshot is whole. The changes so far reflect it exactly.
	Position *Position

	text []byte // that the changes' strings are cut from
}

// Position says how far a store has read.
//
// Its clock goes back when the latest vote stops counting. The votes that count again are not sent, so
// a reader needs a new snapshot if it has expired any of them, or if one was Withheld.
type Position struct {
	Cursor         string          // names the last commit, for a [Resume]
	Clock          step.Time       // of the latest vote that counts, or step.NoTime
	Withheld       *step.Time      // no later is any vote that this update leaves out, as it is behind the floor
	Offsets        map[int32]int64 // the next offset of each claimed partition
	Lag            int64           // records known to be waiting in those partitions
	Stalled        bool            // the ingester cannot reach Kafka, or is held up by it
	Sent, Received map[int32]int64 // see [Routing]
	voting.Arrivals
}

// ResumeHeader is the HTTP header in which a request for a feed carries its [Resume], as JSON.
const ResumeHeader = "Bellwether-Resume"

// ParseResume reads that header. One that is absent or wrong asks for everything.
func ParseResume(header string) (r Resume) {
	if json.Unmarshal([]byte(header), &r) != nil {
		return Resume{}
	}
	return r
}
