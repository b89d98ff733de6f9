package history

import (
	"errors"
	"maps"
	"slices"
)

// Erase rewrites every record that names an erased account.
func (s *Store) Erase(erased func(id string) bool) (err error) {
	for _, v := range s.Views() {
		err = errors.Join(err, v.erase(erased))
	}
	return err
}

func (v *View) erase(erased func(id string) bool) error {
	v.naming.Lock()
	defer v.naming.Unlock()
	if v.named != nil && !slices.ContainsFunc(slices.Collect(maps.Keys(v.named)), erased) {
		return nil
	}
	answers := map[string]bool{} // erased has to hash, so it is asked once about each account
	gone := func(id string) bool {
		if _, asked := answers[id]; !asked {
			answers[id] = erased(id)
		}
		return answers[id]
	}
	err := errors.Join(v.sets.erase(gone), v.backfill.erase(gone), v.changes.erase(gone))
	v.named = nil
	if err == nil {
		maps.DeleteFunc(answers, func(_ string, isErased bool) bool { return isErased })
		v.named, v.maxNamed = answers, 2*len(answers)+10_000
	}
	return err
}

func (v *View) noteNames(lists ...[]string) {
	v.naming.Lock()
	defer v.naming.Unlock()
	if v.named == nil {
		return
	}
	for _, id := range slices.Concat(lists...) {
		v.named[id] = false
	}
	if len(v.named) > v.maxNamed {
		v.named = nil
	}
}
