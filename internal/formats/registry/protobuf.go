package registry

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/reflect/protoreflect"

	"bellwether/internal/formats/rows"
)

// protobufReader reads the records of one .proto file.
type protobufReader struct {
	file protoreflect.FileDescriptor
	fit  func(rows.Object) int

	// A file has many messages, and each record begins with the indexes of its own. These are the last record's.
	indexes []byte
	message *protobufMessage
}

func newProtobufReader(files []file, fit func(rows.Object) int) (reader, error) {
	linked, err := linkProtobuf(files)
	return &protobufReader{file: linked, fit: fit}, err
}

func (r *protobufReader) read(data []byte) (rows.Object, error) {
	if r.message == nil || !bytes.HasPrefix(data, r.indexes) {
		if err := r.chooseMessage(data); err != nil {
			return nil, err
		}
	}
	r.message.values = r.message.values[:0]
	return r.message, r.message.read(data[len(r.indexes):], 0)
}

func (r *protobufReader) chooseMessage(data []byte) error {
	indexes, rest, err := new(sr.ConfluentHeader).DecodeIndex(data, 100)
	if err != nil {
		return errors.New("it does not begin with the indexes of a message")
	}
	// Serializers differ on whether the entry types of map fields count among the nested messages. The one with more of a step's fields is meant.
	r.message = nil
	best := -1
	for _, countEntries := range []bool{false, true} {
		message := messageAt(r.file.Messages(), indexes, countEntries)
		if message == nil {
			continue
		}
		empty := &protobufMessage{kind: message}
		if fit := r.fit(empty); fit > best {
			r.message, best = empty, fit
		}
	}
	if r.message == nil {
		return fmt.Errorf("the schema has no message at %v", indexes)
	}
	r.indexes = append(r.indexes[:0], data[:len(data)-len(rest)]...)
	return nil
}

func messageAt(messages protoreflect.MessageDescriptors, indexes []int, countEntries bool) protoreflect.MessageDescriptor {
	counted := 0
	for i := range messages.Len() {
		switch message := messages.Get(i); {
		case message.IsMapEntry() && !countEntries:
		case counted != indexes[0]:
			counted++
		case len(indexes) > 1:
			return messageAt(message.Messages(), indexes[1:], countEntries)
		default:
			return message
		}
	}
	return nil
}
