package question

import (
	"reflect"
	"slices"

	"bellwether/internal/analysis/communities"
	"bellwether/internal/analysis/post"
	"bellwether/internal/analysis/rings"
	"bellwether/pkg/seedset"
)

// Removed says, by id, which accounts and posts must be shown nowhere.
type Removed struct {
	Account, Post func(id string) bool
	// Entry is for what a user has listed and no step names. That may be a handle, or an account that was purged long ago.
	Entry func(string) bool
	// Text is for a post that has lost its text since a value was made. It is nil for one that has just been made.
	Text func(post string) bool
}

// Shown returns a copy of any value without what is removed, or false if the value itself is about that.
//
// Every string is taken for an account's id unless its field is known to be something else, so a new field is safe
// by default. Whatever names a removed account or post is dropped whole from the nearest list, map or pointer.
func Shown[T any](removed Removed, value T) (T, bool) {
	kept, shown := removed.filter(reflect.ValueOf(value), removed.Account)
	return kept.Interface().(T), shown
}

// unnamed is the fields that hold no id of their own. A handle or a text goes with the id beside it.
var unnamed = []string{"View", "Name", "AuthorName", "Text", "Note", "Kind", "Support", "Model", "Settings", "Break", "TopicID", "ProfileURL", "PostURL"}

func never(string) bool { return false }

// filter is [Shown], given the test for the ids at this place.
func (r Removed) filter(v reflect.Value, gone func(string) bool) (_ reflect.Value, shown bool) {
	kept := reflect.New(v.Type()).Elem()
	switch kind := v.Kind(); {
	case kind == reflect.String:
		return v, v.Len() == 0 || !gone(v.String())
	case kind == reflect.Struct:
		return r.filterStruct(v, gone)
	case v.IsZero():
		return v, true
	case kind == reflect.Pointer:
		target, shown := r.filter(v.Elem(), gone)
		kept.Set(reflect.New(target.Type()))
		kept.Elem().Set(target)
		return kept, shown
	case kind == reflect.Interface:
		return r.filter(v.Elem(), gone)
	case kind == reflect.Slice:
		kept = reflect.MakeSlice(v.Type(), 0, v.Len())
		for i := range v.Len() {
			if item, shown := r.filter(v.Index(i), gone); shown {
				kept = reflect.Append(kept, item)
			}
		}
	case kind == reflect.Map:
		kept = reflect.MakeMap(v.Type())
		for key, value := range v.Seq2() {
			_, shown := r.filter(key, gone)
			if shown && value.Kind() != reflect.String { // a string is the key's handle
				value, shown = r.filter(value, gone)
			}
			if shown {
				kept.SetMapIndex(key, value)
			}
		}
	case kind == reflect.Func: // an iter.Seq
		items := reflect.ValueOf(v.Interface()).Seq() // not v itself, which may be the field that is about to be replaced
		kept = reflect.MakeFunc(v.Type(), func(yield []reflect.Value) []reflect.Value {
			for item := range items {
				if item, shown := r.filter(item, gone); shown && !yield[0].Call([]reflect.Value{item})[0].Bool() {
					break
				}
			}
			return nil
		})
	default:
		return v, true
	}
	return kept, true
}

func (r Removed) filterStruct(v reflect.Value, gone func(string) bool) (_ reflect.Value, shown bool) {
	kept := reflect.New(v.Type()).Elem()
	kept.Set(v)
	// Parts of these depend on one another, so they cannot simply be dropped.
	switch x := kept.Addr().Interface().(type) {
	case *seedset.Set:
		*x = *x.Without(r.Account)
		return kept, true
	case *communities.Drawing:
		*x = drawingWithout(*x, r.Account)
		return kept, true
	case *rings.Report:
		*x = *x.Without(r.Account)
	case *post.Story:
		x.Tree = treeWithout(x.Tree, r.Account)
		gone = r.Post
	}
	if text, id := kept.FieldByName("Text"), kept.FieldByName("ID"); r.Text != nil && text.IsValid() && !text.IsZero() && id.IsValid() && r.Text(id.String()) {
		text.SetZero()
	}
	if kind := kept.FieldByName("Kind"); kind.Kind() == reflect.String && kind.String() == "tag" {
		gone = never
	}
	return kept, r.filterFields(kept, gone)
}

func (r Removed) filterFields(v reflect.Value, gone func(string) bool) (shown bool) {
	for i := range v.NumField() {
		field, test := v.Type().Field(i), r.Account
		switch {
		case field.Anonymous && !field.IsExported() && field.Type.Kind() == reflect.Struct:
			if !r.filterFields(v.Field(i), gone) {
				return false
			}
			continue
		case !field.IsExported() || slices.Contains(unnamed, field.Name):
			continue
		case field.Anonymous || field.Name == "ID":
			test = gone
		case field.Name == "Posts" || field.Name == "Stories":
			test = r.Post
		case field.Name == "Unknown":
			test = r.Entry
		case field.Name == "Tags":
			test = never
		}
		kept, shown := r.filter(v.Field(i), test)
		switch {
		case shown:
			v.Field(i).Set(kept)
		case field.Type.Kind() == reflect.Pointer && !field.Anonymous:
			v.Field(i).SetZero()
		default:
			return false
		}
	}
	return true
}

// treeWithout hangs the children of a removed account from its parent.
func treeWithout(tree []post.Node, gone func(string) bool) []post.Node {
	kept, places := make([]post.Node, 0, len(tree)), make([]int, len(tree))
	for i, node := range tree {
		if i > 0 {
			node.Parent = places[node.Parent]
		}
		places[i] = len(kept)
		if i > 0 && node.ID != "" && gone(node.ID) {
			places[i] = node.Parent
		} else {
			kept = append(kept, node)
		}
	}
	return kept
}

func drawingWithout(d communities.Drawing, gone func(string) bool) (kept communities.Drawing) {
	places := make([]int, len(d.Nodes)) // each plus one
	for i, node := range d.Nodes {
		if !gone(node.ID) {
			kept.Nodes = append(kept.Nodes, node)
			places[i] = len(kept.Nodes)
		}
	}
	for _, edge := range d.Edges {
		edge.Source, edge.Target = places[edge.Source]-1, places[edge.Target]-1
		if min(edge.Source, edge.Target) >= 0 {
			kept.Edges = append(kept.Edges, edge)
		}
	}
	return kept
}
