package model

// Overlay returns a copy of m with every entry that over states.
func (m Metadata) Overlay(over Metadata) Metadata {
	m = m.Clone()
	for key, values := range over.Values() {
		_ = m.Set(key, values[0]) // Values gives only what Set accepts.
	}
	return m
}
