package executor

// A gap is open from the moment a release is done until its acquire ends. While
// it is, the acquire and every unfinished step before it are urgent.

// openGaps is called when t is done, before its dependants are queued.
func (s *scheduler) openGaps(t *task) {
	for _, acquire := range t.acquires {
		if !acquire.opened && acquire.phase != settled {
			acquire.opened = true
			s.urge(acquire, +1)
		}
	}
	s.review(t) // its acquires may have been skipped while it ran
}

// closeGaps is called when t has ended in any way.
func (s *scheduler) closeGaps(t *task) {
	if t.urgent() {
		t.urgency = 0
		for _, before := range t.prev {
			s.urge(before, -1)
		}
	}
	for _, release := range t.releases {
		release.unsettled--
		switch outcome := t.result.Outcome; {
		case outcome == Done:
			release.taken = true
		case outcome != Pending && release.lost == nil:
			release.lost = t
		}
		s.review(release)
	}
}

// urge adds or removes one reason for t to be urgent. When it gains its first or
// loses its last, so do the steps before it.
func (s *scheduler) urge(t *task, delta int) {
	if t.phase == settled {
		return
	}
	if t.urgent() == (t.urgency+delta > 0) {
		t.urgency += delta
		return
	}
	s.unqueue(t)
	t.urgency += delta
	s.enqueue(t)
	// A wait that was running before the gap opened is not part of it, and could
	// use up the grace that the undo needs.
	t.spared = t.urgent() && t.phase != running
	s.stopWait(t)
	for _, before := range t.prev {
		s.urge(before, delta)
	}
}

// review acts on a release once it is clear that nobody will take its slot.
func (s *scheduler) review(release *task) {
	if release.unsettled > 0 || release.taken || release.lost == nil {
		return
	}
	root := release.lost.root()
	s.skip(release, root)
	if release.result.Outcome != Done || release.step.Undo == nil || release.undo != nil {
		return
	}
	release.undo = &task{
		step: release.step, order: release.order, path: release.path,
		holds: release.holds, urgency: 1, undoes: release,
	}
	s.undosDue = append(s.undosDue, release.undo)
	s.revoke(release, root)
}

// revoke skips everything after t that has not started, since it counts on a
// release that is being taken back.
func (s *scheduler) revoke(t *task, root StepID) {
	for _, after := range t.next {
		if !after.revoked {
			after.revoked = true
			s.skip(after, root)
			s.revoke(after, root)
		}
	}
}

// queueUndos reverses the edges between releases: an undo waits for the undos of
// the steps directly after its own.
func (s *scheduler) queueUndos() {
	for _, undo := range s.undosDue {
		for _, after := range undo.undoes.next {
			if first := after.undo; first != nil && first.phase != settled {
				first.next = append(first.next, undo)
				undo.unmet++
			}
		}
		s.enqueue(undo)
	}
	s.undosDue = nil
}

func (s *scheduler) finishUndo(undo *task, err error) {
	undo.phase = settled
	result := &undo.undoes.result
	result.Undone, result.UndoErr = err == nil, err
	state := StateUndone
	if err != nil {
		state = StateUndoFailed
	}
	s.events.send(Event{Step: result.ID, State: state, Err: err})
	for _, after := range undo.next {
		after.unmet--
		s.enqueue(after)
	}
}
