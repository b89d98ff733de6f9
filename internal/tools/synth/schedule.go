package synth

import "bellwether/pkg/step"

// reshare is a step in numbers.
type reshare struct {
	time    step.Time
	cascade int
	source  holder
	target  int
	tags    []string
}

// schedule holds the steps to come. With container/heap, it took a third of the time.
type schedule struct {
	heap  []entry // binary, with the earliest on top
	steps []reshare
	free  []int // places in steps
}

type entry struct {
	time  step.Time
	place int
}

// has reports whether a step is due by some time.
func (s *schedule) has(by step.Time) bool { return len(s.heap) > 0 && s.heap[0].time <= by }

func (s *schedule) add(r reshare) {
	e := entry{r.time, len(s.steps)}
	if n := len(s.free); n > 0 {
		e.place, s.free = s.free[n-1], s.free[:n-1]
		s.steps[e.place] = r
	} else {
		s.steps = append(s.steps, r)
	}
	i := len(s.heap)
	s.heap = append(s.heap, e)
	for ; i > 0 && e.time < s.heap[(i-1)/2].time; i = (i - 1) / 2 {
		s.heap[i] = s.heap[(i-1)/2]
	}
	s.heap[i] = e
}

// take removes the earliest step.
func (s *schedule) take() reshare {
	heap, n := s.heap, len(s.heap)-1
	first, last, i := s.steps[heap[0].place], heap[n], 0
	s.free = append(s.free, heap[0].place)
	for child := 1; child < n; child = 2*i + 1 {
		child += int(uint64(heap[child+1].time-heap[child].time) >> 63) // the earlier one, with no branch to mispredict
		if heap[child].time >= last.time {
			break
		}
		heap[i] = heap[child]
		i = child
	}
	heap[i] = last
	s.heap = heap[:n]
	return first
}
