package model

// Flat is Values with one value for each key.
func (m Metadata) Flat() map[string]string {
	flat := map[string]string{}
	for key, values := range m.Values() {
		flat[key] = values[0]
	}
	return flat
}

// Overlay returns a copy of m with every entry that over states.
func (m Metadata) Overlay(over Metadata) Metadata {
	m = m.Clone()
	for key, value := range over.Flat() {
		_ = m.Set(key, value) // Flat gives only what Set accepts.
	}
	return m
}
