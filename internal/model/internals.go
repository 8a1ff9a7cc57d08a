package model

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
)

// Internals is what the libraries under a benchmark say of themselves.
// Many runs share one, so it must not be changed.
type Internals struct {
	Choices []LibraryChoice `json:"choices,omitempty"`
	// Settings is the effective configuration, by the names of the variables that set it.
	Settings map[string]string `json:"settings,omitempty"`
}

// LibraryChoice is what a library uses for a range of sizes.
type LibraryChoice struct {
	// Kind is "protocol", "algorithm", "component" or a plugin's own.
	Kind string `json:"kind"`
	// Subject is the operation that the choice is for. Empty means any.
	Subject string `json:"subject,omitempty"`
	From    Size   `json:"from"`
	// To is NoSize where the range is open.
	To    Size   `json:"to"`
	Value string `json:"value"`
	// Via names the transports and devices.
	Via string `json:"via,omitempty"`
	// Used says that the library counted messages for the subject.
	Used bool `json:"used,omitempty"`
}

// IsGlobal reports whether the choice holds for every size.
func (c LibraryChoice) IsGlobal() bool { return c.From == 0 && c.To == NoSize }

// Covers reports whether the choice holds at a size.
func (c LibraryChoice) Covers(size Size) bool {
	return c.IsGlobal() || c.From <= size && (c.To == NoSize || size <= c.To)
}

// With returns the sum of two accounts, either of which may be nil. Of a setting in both, the receiver's counts.
func (in *Internals) With(other *Internals) *Internals {
	switch {
	case other == nil || other == in || len(other.Choices)+len(other.Settings) == 0:
		return in
	case in == nil:
		return other
	}
	sum := &Internals{Choices: slices.Concat(in.Choices, other.Choices), Settings: other.Settings}
	if len(in.Settings) > 0 {
		sum.Settings = OrEmpty(maps.Clone(other.Settings))
		maps.Copy(sum.Settings, in.Settings)
	}
	return sum
}

// The info keys whose values are the ids of attachments: texts that are kept once, however many runs name them.
const (
	ConfigurationKey = "configuration"
	ProtocolsKey     = "protocols"
)

// AttachmentKeys lists them.
var AttachmentKeys = []string{ConfigurationKey, ProtocolsKey}

// MostAttachmentBytes bounds an attachment.
const MostAttachmentBytes = 4 << 20

const attachmentIDBytes = 12

// AttachmentID names an attachment by its text.
func AttachmentID(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:attachmentIDBytes])
}

// AttachmentIDs lists the attachments that a run's info names.
func AttachmentIDs(info map[string]string) (ids []string) {
	for _, key := range AttachmentKeys {
		if id := info[key]; len(id) == 2*attachmentIDBytes {
			if _, err := hex.DecodeString(id); err == nil {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// Explanation is something that the sides of a band chose differently at its sizes. It is a lead, not a proof.
type Explanation struct {
	Kind    string `json:"kind"`
	Subject string `json:"subject,omitempty"`
	// From and To are measured sizes within the band.
	From Size   `json:"from"`
	To   Size   `json:"to"`
	Base string `json:"base"`
	Head string `json:"head"`
}

// SettingChange is a difference between two effective configurations. A side that lacks the setting is null.
type SettingChange struct {
	Setting string  `json:"setting"`
	Base    *string `json:"base"`
	Head    *string `json:"head"`
	Scope   Scope   `json:"scope"`
	// Stated says that a side sets it itself. Otherwise a default changed.
	Stated bool `json:"stated,omitempty"`
}

// Scope says how near a setting is to the measured messages.
type Scope string

// The scopes, nearest first.
const (
	// InUse is a setting of a transport or component that carried the messages, or may have.
	InUse   Scope = "in_use"
	General Scope = "general"
	Unused  Scope = "unused"
)

// OnlyDescribes reports whether a run measures nothing, and tells of the libraries, as the output of ucx_info -c does.
func (r *Run) OnlyDescribes() bool {
	return len(r.Tables) == 0 && r.Internals != nil && r.Status == Complete && r.Excluded == nil
}

// Description is such a run, with its Internals in the Context.
type Description struct {
	Origin
	System string
	Labels map[string]string
}

// Description returns what the run says, if it OnlyDescribes.
func (r *Run) Description() Description {
	origin := r.origin(nil)
	origin.Internals = r.Internals
	return Description{origin, r.System, OrEmpty(r.Labels)}
}

// Attachment is the answer to an attachment's upload.
type Attachment struct {
	// ID goes in a run's info.configuration or info.protocols.
	ID       string `json:"id"`
	Choices  int    `json:"choices"`
	Settings int    `json:"settings"`
}
