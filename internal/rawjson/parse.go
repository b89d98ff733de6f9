// Package rawjson finds values in JSON text without copying or converting them.
//
// It is written by hand for speed. With the same index built from jsontext's tokens, ranking a
// file of JSON takes a fifth longer; BenchmarkParse compares the two. Faster libraries
// turn bad UTF-8 into U+FFFD, which can merge two accounts. A fuzz test holds this parser to jsontext.
package rawjson

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"strings"
)

const maxDepth = 200

// Parser indexes one JSON text at a time. The zero value is ready.
type Parser struct {
	text  string
	nodes []node // in document order
	err   error
}

// node is one value. Its members follow it, up to the index next.
type node struct {
	key, value span
	next       int32
}

// span is a stretch of the text, with the quotes if it is a string.
type span struct {
	from, to int32
	escaped  bool
}

// Parse checks the syntax of text, which must be under 2 GiB, and returns its
// value, which is good until the next call. Text that is only cut short gives
// [io.ErrUnexpectedEOF]. Checking that it is UTF-8 is left to the caller.
func (p *Parser) Parse(text string) (Value, error) {
	v, err := p.ParseFirst(strings.TrimPrefix(text, "\ufeff")) // as some producers begin every value
	if err != nil {
		return Value{}, err
	}
	if i := p.space(int(p.nodes[0].value.to)); i < len(p.text) {
		p.fail(i)
		return Value{}, p.err
	}
	return v, nil
}

// ParseFirst is like [Parser.Parse], but ignores whatever follows the first value.
func (p *Parser) ParseFirst(text string) (Value, error) {
	p.text, p.nodes, p.err = text, p.nodes[:0], nil
	p.value(p.space(0), span{}, 0)
	if p.err != nil {
		return Value{}, p.err
	}
	return Value{p, 0}, nil
}

// fail keeps the first error, and returns the end of the text so that all loops stop.
func (p *Parser) fail(i int) int {
	switch {
	case p.err != nil:
	case i >= len(p.text):
		p.err = io.ErrUnexpectedEOF
	default:
		p.err = fmt.Errorf("unexpected %q at byte %d", p.text[i:i+1], i+1)
	}
	return len(p.text)
}

func (p *Parser) at(i int) byte {
	if i < len(p.text) {
		return p.text[i]
	}
	return 0
}

func (p *Parser) space(i int) int {
	for c := p.at(i); c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t'); c = p.at(i) {
		i++
	}
	return i
}

// value indexes the value that starts at i and returns where it ends.
func (p *Parser) value(i int, key span, depth int) int {
	self := len(p.nodes)
	p.nodes = append(p.nodes, node{key: key})
	end, escaped := 0, false
	switch p.at(i) {
	case '"':
		end, escaped = p.quoted(i)
	case '{':
		end = p.members(i, '}', depth)
	case '[':
		end = p.members(i, ']', depth)
	case 't':
		end = p.literal(i, "true")
	case 'f':
		end = p.literal(i, "false")
	case 'n':
		end = p.literal(i, "null")
	default:
		end = p.number(i)
	}
	n := &p.nodes[self]
	n.value, n.next = span{int32(i), int32(end), escaped}, int32(len(p.nodes))
	return end
}

func (p *Parser) members(i int, closer byte, depth int) int {
	if depth == maxDepth {
		p.err = errors.New("nested too deeply")
		return len(p.text)
	}
	i = p.space(i + 1)
	if p.at(i) == closer {
		return i + 1
	}
	for {
		var key span
		if closer == '}' {
			if p.at(i) != '"' {
				return p.fail(i)
			}
			end, escaped := p.quoted(i)
			key = span{int32(i), int32(end), escaped}
			i = p.space(end)
			if p.at(i) != ':' {
				return p.fail(i)
			}
			i = p.space(i + 1)
		}
		i = p.space(p.value(i, key, depth+1))
		switch p.at(i) {
		case ',':
			i = p.space(i + 1)
		case closer:
			return i + 1
		default:
			return p.fail(i)
		}
	}
}

// plainEnd returns where the first quote, backslash or control character from i on is. It tests eight bytes at a time.
func plainEnd(text string, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(text); i += 8 {
		x := binary.LittleEndian.Uint64([]byte(text[i : i+8]))
		if found := (((x ^ '"'*ones) - ones) | ((x ^ '\\'*ones) - ones) | (x - ' '*ones)) &^ x & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && text[i] >= ' ' && text[i] != '"' && text[i] != '\\' {
		i++
	}
	return i
}

func (p *Parser) quoted(i int) (end int, escaped bool) {
	for i++; ; i++ {
		i = plainEnd(p.text, i)
		switch p.at(i) {
		case '"':
			return i + 1, escaped
		case '\\':
			escaped = true
			i = p.escape(i + 1)
		default:
			return p.fail(i), escaped
		}
	}
}

// escape checks what follows a backslash and returns the index of its last byte.
func (p *Parser) escape(i int) int {
	if p.at(i) != 'u' {
		if strings.IndexByte(`"\/bfnrt`, p.at(i)) < 0 {
			return p.fail(i)
		}
		return i
	}
	for range 4 {
		i++
		if strings.IndexByte("0123456789abcdefABCDEF", p.at(i)) < 0 {
			return p.fail(i)
		}
	}
	return i
}

func (p *Parser) literal(i int, word string) int {
	for j := range len(word) {
		if p.at(i+j) != word[j] {
			return p.fail(i + j)
		}
	}
	return i + len(word)
}

func (p *Parser) number(i int) int {
	if p.at(i) == '-' {
		i++
	}
	if p.at(i) == '0' {
		i++
	} else {
		i = p.digits(i)
	}
	if p.at(i) == '.' {
		i = p.digits(i + 1)
	}
	if p.at(i)|0x20 == 'e' {
		i++
		if p.at(i) == '+' || p.at(i) == '-' {
			i++
		}
		i = p.digits(i)
	}
	return i
}

func (p *Parser) digits(from int) int {
	i, text := from, p.text
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	if i == from {
		return p.fail(i)
	}
	return i
}
