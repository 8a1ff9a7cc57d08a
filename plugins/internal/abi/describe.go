package abi

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	version      = "1"
	maxParsers   = 64
	maxMatches   = 256
	maxMatch     = 1 << 10
	maxSlugBytes = 64
)

// Parser is what a module says of one of its parsers.
type Parser struct {
	Name, Version string
	Match, Cues   []string
	Raw           bool
}

// Describer is the writer for the output of "describe".
type Describer struct {
	records
	parsers []Parser
}

// NewDescriber returns an empty Describer.
func NewDescriber() *Describer {
	d := &Describer{}
	d.handle = d.decode
	return d
}

// Parsers ends the output, and returns what it described.
func (d *Describer) Parsers() ([]Parser, error) {
	if err := d.flush(); err != nil {
		return nil, err
	}
	if len(d.parsers) == 0 {
		return nil, errors.New("described no parser; given the argument describe, it must print parser 1 NAME VERSION and match TEXT, with a tab between fields")
	}
	for _, p := range d.parsers {
		if len(p.Match) == 0 {
			return nil, fmt.Errorf("gave no match for the parser %s; print match TEXT, with a text that each upload of the format holds", p.Name)
		}
	}
	return d.parsers, nil
}

func (d *Describer) decode(fields [][]byte) error {
	kind := string(fields[0])
	if kind == "parser" {
		return d.parser(fields)
	}
	if kind != "match" && kind != "cue" && kind != "input" {
		return nil
	}
	if len(d.parsers) == 0 {
		return errors.New("no parser is open; print a parser record first")
	}
	p := &d.parsers[len(d.parsers)-1]
	switch {
	case kind == "input":
		p.Raw = p.Raw || len(fields) > 1 && string(fields[1]) == "raw"
	case kind == "cue":
		if len(fields) < 2 || len(fields[1]) == 0 || len(fields[1]) > maxMatch || len(p.Cues) == maxMatches {
			return fmt.Errorf("a parser may have %d cues, each of 1 to %d bytes; give fewer, or none to receive every line", maxMatches, maxMatch)
		}
		p.Cues = append(p.Cues, unescape(fields[1]))
	case len(fields) < 2 || len(fields[1]) == 0 || len(fields[1]) > maxMatch:
		return fmt.Errorf("a match needs a text of 1 to %d bytes; give one that each upload of the format holds", maxMatch)
	case len(p.Match) == maxMatches:
		return fmt.Errorf("a parser may have %d matches; give fewer", maxMatches)
	default:
		p.Match = append(p.Match, unescape(fields[1]))
	}
	return nil
}

func (d *Describer) parser(fields [][]byte) error {
	if len(fields) > 1 && string(fields[1]) != version {
		return fmt.Errorf("it asks for ABI version %.20q, and this Benchline knows version %s; upgrade Benchline, or write parser %[2]s NAME VERSION", fields[1], version)
	}
	if err := need(fields, "parser 1 NAME VERSION"); err != nil {
		return err
	}
	p := Parser{Name: string(fields[2])}
	err := CheckParserName(p.Name)
	if err != nil {
		return err
	}
	if p.Version, err = name(fields[3], "version"); err != nil {
		return err
	}
	if slices.ContainsFunc(d.parsers, func(other Parser) bool { return other.Name == p.Name }) {
		return errors.New("two parsers have this name; rename one")
	}
	if len(d.parsers) == maxParsers {
		return fmt.Errorf("a module may hold %d parsers; split it", maxParsers)
	}
	d.parsers = append(d.parsers, p)
	return nil
}

// CheckParserName refuses a name that could not stand in an address or name a file.
func CheckParserName(name string) error {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	if name == "" || len(name) > maxSlugBytes || !strings.Contains(alphanumeric, name[:1]) || strings.Trim(name, alphanumeric+"._-") != "" {
		return fmt.Errorf("%.70q cannot name a parser; use up to %d letters, digits, dots, hyphens and underscores, starting with a letter or digit", name, maxSlugBytes)
	}
	return nil
}
