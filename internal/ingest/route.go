package ingest

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"bellwether/config"
	"bellwether/pkg/step"
	"bellwether/pkg/stream"
	"bellwether/pkg/votes"
	"bellwether/pkg/voting"
)

// A step's copies and its retraction must meet in one store, whatever their keys.
// So every record has a home: the partition that Java's producer would choose for
// its target. A record about an account or a post, such as an erasure, belongs in every home.
//
// The invariant is that the owner of a partition stores every record whose home
// it is. Ingesters that share a topic keep it by forwarding records to each other
// through the repartition topic. A lone ingester owns every home, so it only notes
// where such records begin, and reads them again if a peer comes.
//
// A store may hold other records too, and may get any record twice. Neither matters:
// the seeder takes a target's votes only from the owner of its home.

// router decides, for one session, where each record goes.
type router struct {
	homes  int  // the input's partitions
	shared bool // other ingesters own some of the homes
	erased func(account string) bool

	repartition stream.Topic // has no partitions until a record needs it
	inputID     string       // see [inputIDOf]

	// Records below these offsets are being read a second time, so their refusals are not reported.
	reread map[int32]int64
}

// everyHome is the destination of a record about an account or a post.
const everyHome = -1

// forwarded is a record on its way to another home.
type forwarded struct {
	home int32
	stream.Message
}

// route puts a record of the input topic into the batch, to be stored, forwarded or both.
func (r *router) route(b *batch, e *votes.Entry) {
	home := int32(everyHome)
	if !e.Op.Everywhere() {
		home = voting.Home(e.Target, r.homes)
	}
	switch {
	case home == e.Partition:
	case !r.shared:
		if _, noted := b.unsent[e.Partition]; !noted {
			b.unsent[e.Partition] = e.Offset
		}
	case r.isVoid(e): // forwarding would copy an erased name for nothing
	default:
		m := r.encode(e)
		b.forwarded = append(b.forwarded, forwarded{home, m})
		b.bytes += len(m.Key) + len(m.Value)
		if home != everyHome {
			return
		}
	}
	b.entries = append(b.entries, *e)
}

// isVoid reports whether an erasure has left the record with no effect. A step with
// an id has one even if its source is erased: it replaces earlier copies.
func (r *router) isVoid(e *votes.Entry) bool {
	if e.Op == step.OpErase || e.Op.OnPost() {
		return false
	}
	return r.erased(e.Key()) || e.ID == "" && e.Source != "" && r.erased(e.Source)
}

// partitionFor returns the partition of the repartition topic that serves a home. That
// topic does not grow with the input, so one of its partitions may serve several.
func (r *router) partitionFor(home int32) int32 { return home % int32(len(r.repartition.Partitions)) }

// inputIDOf identifies an input topic and the way its records are decoded. A record forwarded
// under another id is passed over: it is from before a rebuild, or from another group.
func inputIDOf(topic stream.Topic, in config.Input) string {
	// Topics hold this id, so a field that came later goes at the end.
	paths := slices.Concat(in.Columns[:step.FieldText], in.Columns[step.FieldTags:], in.Columns[step.FieldText:step.FieldTags])
	columns := strings.TrimRight(strings.Join(paths, ","), ",")
	return fmt.Sprintf("%.4x", sha256.Sum256(fmt.Appendln(nil, topic.ID, in.InputFormat, columns, in.Quotes)))
}

// encode writes the record as JSON. The key has the input's id, and the partition, offset
// and timestamp that the record was read at, which order it against others.
func (r *router) encode(e *votes.Entry) stream.Message {
	both := append(make([]byte, 0, 256), r.inputID...)
	for _, n := range []int64{int64(e.Partition), e.Offset, int64(e.Timestamp)} {
		both = strconv.AppendInt(append(both, ' '), n, 10)
	}
	key := len(both)
	both = e.AppendJSON(both)
	return stream.Message{Key: both[:key:key], Value: both[key:]}
}

// anyTime turns off the check for future times, which the first reader of a record has made.
var anyTime = step.At(time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC))

// decode reads what encode wrote, and reports false for anything else.
func (r *router) decode(decoder *step.Decoder, key, value string) (e votes.Entry, ok bool) {
	inputID, rest, _ := strings.Cut(key, " ")
	var place [3]int64
	var err error
	for i := 0; i < len(place) && err == nil; i++ {
		var number string
		number, rest, _ = strings.Cut(rest, " ")
		place[i], err = strconv.ParseInt(number, 10, 64)
	}
	if inputID != r.inputID || err != nil || int32(place[0]) < 0 {
		return e, false
	}
	e = votes.Entry{Partition: int32(place[0]), Offset: place[1], Timestamp: step.Time(place[2]), Forwarded: true}
	e.Record, err = decoder.Decode(value, anyTime)
	return e, err == nil
}
