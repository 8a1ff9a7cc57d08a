package ingest

// RememberCurves shrinks the cache of curves, as other uploads would on a busy server.
func (s *Service) RememberCurves(count int) { s.history.curves.Resize(count) }
