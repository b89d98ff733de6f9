package seeder

import "bellwether/config"

// reload installs new settings, or logs why not. A new view gets its engine while the others go on.
func (s *Seeder) reload(seeding config.Seeding) {
	old := s.state.read()
	if model := old.seeding.Model.Model; seeding.Model.Model != model { // whether another suits the store is known only at the start
		s.log.Warn("a change of model takes a restart", "running", model, "wanted", seeding.Model.Model)
		seeding.Model.Model = model
	}
	var err error
	if s.session != nil {
		err = checkViews(seeding, s.session.stream.Params)
	}
	if err == nil {
		err = s.state.configure(seeding, s.history)
	}
	if err != nil {
		s.log.Error("the old views run on", "error", err)
		return
	}
	for _, v := range old.views {
		if s.state.read().find(v.Name) == nil {
			s.metrics.forget(v.Name)
		}
	}
	s.log.Info("reloaded", "views", len(seeding.AllViews()))
	s.removals.unapplied = s.removals.unapplied || old.status.Removals != 0 // a removed view's last set needs checking now
	if s.session != nil {
		s.session.plan(s.state.read())
	}
}
