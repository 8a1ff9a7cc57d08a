package launch

import "strings"

// split cuts a line of a log into simple commands, as a shell would. No shell parser will do:
// the line may start with a prompt or with prose, and its quotes need not close.
// Variables that are known are expanded, and the others stay as they are written.
func split(line string, variables map[string]string) [][]string {
	s := splitter{rest: line, variables: variables}
	for s.rest != "" && s.size < 4*longestLine {
		s.step()
	}
	s.endCommand()
	return s.commands
}

type splitter struct {
	rest      string
	variables map[string]string

	commands [][]string
	words    []string
	word     []byte
	size     int
	quote    byte
	// begun is set by quotes, which make a word even if it is empty.
	begun bool
	// redirected is set while the next word is a file's name.
	redirected bool
}

func (s *splitter) step() {
	c := s.rest[0]
	s.rest = s.rest[1:]
	s.size++
	switch inWord := s.begun || len(s.word) > 0; {
	case c == s.quote:
		s.quote = 0
	case c == '$' && s.quote != '\'':
		s.expand()
	case c == '\\' && s.quote != '\'' && s.rest != "":
		s.word, s.rest = append(s.word, s.rest[0]), s.rest[1:]
	case s.quote != 0:
		s.word = append(s.word, c)
	case (c == '"' || c == '\'') && strings.IndexByte(s.rest, c) >= 0:
		s.quote, s.begun = c, true
	case c == ' ' || c == '\t':
		s.endWord()
	case c == '#' && !inWord && len(s.words) > 0:
		s.rest = ""
	case c == '>' || c == '<':
		if string(s.word) == "1" || string(s.word) == "2" {
			s.word = nil
		}
		s.endWord()
		s.rest, s.redirected = strings.TrimLeft(s.rest, ">&"), true
	case strings.IndexByte(";|&()`", c) >= 0:
		s.endCommand()
	default:
		s.word = append(s.word, c)
	}
}

// expand reads what follows a dollar sign.
func (s *splitter) expand() {
	end := strings.IndexFunc(s.rest+" ", func(r rune) bool { return r != '_' && !isAlphanumeric(r) })
	if strings.HasPrefix(s.rest, "{") || strings.HasPrefix(s.rest, "(") {
		depth := 0
		end = 1 + strings.IndexFunc(s.rest, func(r rune) bool {
			switch r {
			case '(', '{':
				depth++
			case ')', '}':
				depth--
			}
			return depth == 0
		})
		if end == 0 {
			end = len(s.rest)
		}
	}
	written := s.rest[:end]
	s.rest = s.rest[end:]
	value, known := s.variables[strings.Trim(written, "{}")]
	if !known {
		s.word = append(append(s.word, '$'), written...)
		return
	}
	splits := s.quote == 0 && !IsAssignment(string(s.word))
	for _, c := range []byte(value) {
		if s.size++; c == ' ' && splits {
			s.endWord()
		} else {
			s.word = append(s.word, c)
		}
	}
}

func (s *splitter) endWord() {
	if s.begun || len(s.word) > 0 {
		if !s.redirected {
			s.words = append(s.words, string(s.word))
		}
		s.word, s.begun, s.redirected = s.word[:0], false, false
	}
}

func (s *splitter) endCommand() {
	if s.endWord(); len(s.words) > 0 {
		s.commands, s.words = append(s.commands, s.words), nil
	}
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}
