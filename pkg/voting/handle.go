package voting

import "bellwether/pkg/step"

// Handle is what an account was called at some time.
type Handle struct {
	Name string
	Time step.Time
}

// Supersedes reports whether h is to be shown in place of old, which may be the zero Handle.
func (h Handle) Supersedes(old Handle) bool {
	return h.Name != "" && (old.Name == "" || h.Time > old.Time || h.Time == old.Time && h.Name > old.Name)
}
