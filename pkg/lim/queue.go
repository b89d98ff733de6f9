package lim

// candidate is an account with its gain as of some round. Gains only fall, so
// an old one is an upper bound, and a current one at the top is the best.
type candidate struct {
	u     Account
	round int // -1 while key is only the account's bound
	gain  float64
	key   float64 // the gain, rounded
}

// queue is a [heap.Interface] with the greatest key on top. Items go in by
// append and heap.Init, and are read from items[0] before heap.Pop.
type queue struct {
	items   []candidate
	compare func(a, b Account) int
}

func (q *queue) Len() int      { return len(q.items) }
func (q *queue) Swap(i, j int) { q.items[i], q.items[j] = q.items[j], q.items[i] }
func (q *queue) Push(x any)    { q.items = append(q.items, x.(candidate)) }

func (q *queue) Pop() any {
	q.items = q.items[:len(q.items)-1]
	return nil
}

func (q *queue) Less(i, j int) bool {
	a, b := &q.items[i], &q.items[j]
	if a.key != b.key {
		return a.key > b.key
	}
	return q.compare(a.u, b.u) < 0
}
