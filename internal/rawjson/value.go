package rawjson

import (
	"iter"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Kind is the type of a value.
type Kind uint8

// The kinds of value. One that is absent is Null.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// Value is a place in parsed text. The zero value is absent.
type Value struct {
	p *Parser
	i int32
}

// Raw returns the value as it was written, or "" if it is absent.
func (v Value) Raw() string {
	if v.p == nil {
		return ""
	}
	s := v.p.nodes[v.i].value
	return v.p.text[s.from:s.to]
}

// Exists reports whether the value is present, even as null.
func (v Value) Exists() bool { return v.p != nil }

// Kind returns the type of the value.
func (v Value) Kind() Kind {
	if v.p == nil {
		return Null
	}
	switch v.p.text[v.p.nodes[v.i].value.from] {
	case '"':
		return String
	case '{':
		return Object
	case '[':
		return Array
	case 'n':
		return Null
	case 't', 'f':
		return Bool
	}
	return Number
}

// Text returns the contents of a string or the digits of a number, and "" for
// anything else. A string with a lone surrogate comes back as invalid UTF-8.
func (v Value) Text() string {
	switch v.Kind() {
	case String:
		return v.p.unquote(v.p.nodes[v.i].value)
	case Number:
		return v.Raw()
	}
	return ""
}

func (p *Parser) unquote(s span) string {
	if !s.escaped {
		return p.text[s.from+1 : s.to-1]
	}
	text, err := jsontext.AppendUnquote(nil, []byte(p.text[s.from:s.to]))
	if err != nil {
		return string(text) + "\xff"
	}
	return string(text)
}

// Members yields the keys and values of an object, or the items of an array with empty keys.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if v.p == nil {
			return
		}
		nodes := v.p.nodes
		for i := v.i + 1; i < nodes[v.i].next; i = nodes[i].next {
			var key string
			if nodes[i].key.to > 0 {
				key = v.p.unquote(nodes[i].key)
			}
			if !yield(key, Value{v.p, i}) {
				return
			}
		}
	}
}

// Get follows a path of keys. In an array, a key is an index from 0.
// Of two members with one key, the later counts, as in most parsers.
func (v Value) Get(path ...string) Value {
	for _, key := range path {
		v = v.member(key)
	}
	return v
}

func (v Value) member(want string) (found Value) {
	array, n := v.Kind() == Array, 0
	for key, member := range v.Members() {
		if array && strconv.Itoa(n) == want {
			return member
		}
		if !array && key == want {
			found = member
		}
		n++
	}
	return found
}
