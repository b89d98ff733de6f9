package registry

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/bufbuild/protocompile/options"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/known/timestamppb"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

// linkProtobuf returns the descriptor of the last of the files.
//
// Serializers do not register the imports that a registry has built in, such as
// confluent/meta.proto and google/type/date.proto. Their types stay unresolved,
// which matters only to a path that leads into one.
func linkProtobuf(files []file) (linked protoreflect.FileDescriptor, _ error) {
	known := new(protoregistry.Files)
	_ = known.RegisterFile(timestamppb.File_google_protobuf_timestamp_proto) // nothing can clash with these yet
	_ = known.RegisterFile(wrapperspb.File_google_protobuf_wrappers_proto)
	for _, f := range files {
		name := cmp.Or(f.Name, "(schema)")
		if _, err := known.FindFileByPath(name); err == nil {
			continue
		}
		parsed, err := parseProtobuf(name, f.Text)
		if err != nil {
			return nil, err
		}
		linked, err = protodesc.FileOptions{AllowUnresolvable: true}.New(parsed, known)
		if err != nil {
			return nil, err
		}
		if err := known.RegisterFile(linked); err != nil {
			return nil, err
		}
	}
	return linked, nil
}

// parseProtobuf reads a .proto file's text, or its descriptor in base 64. Some clients
// register the descriptor, and some registries give back what they were given.
func parseProtobuf(name, text string) (*descriptorpb.FileDescriptorProto, error) {
	if serialized, err := base64.StdEncoding.DecodeString(text); err == nil {
		descriptor := new(descriptorpb.FileDescriptorProto)
		err := proto.Unmarshal(serialized, descriptor)
		descriptor.Name = &name
		return descriptor, err
	}
	tree, err := parser.Parse(name, strings.NewReader(text), reporter.NewHandler(nil))
	if err != nil {
		return nil, err
	}
	// Validation would refuse the map_entry option, which Confluent's registry writes out.
	result, err := parser.ResultFromAST(tree, false, reporter.NewHandler(nil))
	if err != nil {
		return nil, err
	}
	_, err = options.InterpretUnlinkedOptions(result)
	return result.FileDescriptorProto(), err
}
