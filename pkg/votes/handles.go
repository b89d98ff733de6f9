package votes

import (
	"encoding/binary"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// handleRow is the latest record that gave an account a handle on its own. The handles on steps are in their blocks.
type handleRow struct {
	account string
	voting.Handle
	order  voting.Order
	former voting.Standing // has the hashes of its other handles
}

func (r *handleRow) vote() *Vote {
	return &Vote{Target: r.account, TargetName: r.Name, Time: r.Time, Weight: 1}
}

func (r *handleRow) encode() []byte {
	b := binary.AppendVarint(appendText(appendText(nil, r.account), r.Name), int64(r.Time))
	b = binary.AppendVarint(binary.AppendVarint(b, int64(r.order.Time)), r.order.Sequence)
	if r.former == (voting.Standing{}) {
		return b
	}
	return r.former.Append(b)
}

func decodeHandleRow(value []byte) (handleRow, error) {
	if value == nil {
		return handleRow{}, nil
	}
	d := decoder{rest: value}
	r := handleRow{account: d.text(), Handle: voting.Handle{Name: d.text(), Time: step.Time(d.varint())}}
	r.order = voting.Order{Time: step.Time(d.varint()), Sequence: d.varint()}
	if len(d.rest) > 0 {
		if former, err := voting.ParseStanding(d.rest); err == nil {
			r.former, d.rest = former, nil
		}
	}
	return r, d.finish()
}

func (t *txn) readHandle(account string) (key []byte, row handleRow, err error) {
	key = hashKey(tableHandles, t.st.Seed, account, "")
	value, err := get(t.batch, key, nil)
	if err == nil {
		row, err = decodeHandleRow(value)
	}
	return key, row, err
}

func (t *txn) name(e *Entry) error {
	order := voting.OrderOf(&e.Record, t.sent(e), e.Offset)
	standing := t.standings.Of(e.Account)
	if !standing.OnlyUnhidden() {
		if err := t.changeStanding(e.Account, voting.Called(e.Name)); err != nil || standing.Deletes(order.Time) {
			return err
		}
	}
	key, old, err := t.readHandle(e.Account)
	if err != nil {
		return err
	}
	row, other := old, e.Name
	if order.After(old.order) || order == old.order && e.Name > old.Name {
		row, other = handleRow{e.Account, voting.Handle{Name: e.Name, Time: order.Time}, order, old.former}, old.Name
		if !row.Supersedes(old.Handle) { // it came later in the same millisecond, and readers go by the time alone
			row.Time = old.Time + 1
		}
		t.note(note{table: tableHandles, key: string(key)})
		t.frame.add(step.OpName, row.vote())
	}
	if other != row.Name {
		row.former = row.former.With(voting.Called(other))
	}
	if row != old {
		t.set(key, row.encode())
	}
	return nil
}

// The URI of a post may name its author by a handle. So the standing of a removed account takes in its handles.

func (t *txn) learnGivenHandles(account string) error {
	_, row, err := t.readHandle(account)
	if err != nil {
		return err
	}
	return t.changeStanding(account, row.former.With(voting.Called(row.Name)))
}

func (t *txn) learnHandles(v *Vote) error {
	for _, side := range [][2]string{{v.Source, v.SourceName}, {v.Target, v.TargetName}} {
		if side[1] == "" {
			continue
		}
		if standing := t.standings.Of(side[0]); standing.Removed() || standing.Deletes(v.Time) {
			if err := t.changeStanding(side[0], voting.Called(side[1])); err != nil {
				return err
			}
		}
	}
	return nil
}
