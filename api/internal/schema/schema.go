// Package schema describes Go types in OpenAPI 3.0's terms, as encoding/json writes them.
// It is here because the libraries that do this cost every command their start-up time.
package schema

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"benchline/internal/model"
)

// Object is a JSON object.
type Object = map[string]any

// Set collects the named schemas that others refer to. The zero value is ready.
type Set struct {
	Named map[string]Object
}

// Reply describes a value that the server sends, in which every field that is not omitted when empty is required.
func (s *Set) Reply(value any) Object { return s.of(reflect.TypeOf(value)) }

// Request describes a struct that a client sends, which may leave out any field.
func (s *Set) Request(value any) Object {
	shape := s.fields(reflect.TypeOf(value))
	delete(shape, "required")
	return shape
}

func (s *Set) of(t reflect.Type) Object {
	switch t {
	case reflect.TypeFor[time.Time]():
		return Object{"type": "string", "format": "date-time"}
	case reflect.TypeFor[model.Size]():
		return Object{"type": "number", "nullable": true}
	}
	switch t.Kind() {
	case reflect.String:
		return Object{"type": "string"}
	case reflect.Bool:
		return Object{"type": "boolean"}
	case reflect.Int, reflect.Int64:
		return Object{"type": "integer"}
	case reflect.Float64:
		return Object{"type": "number"}
	case reflect.Slice, reflect.Array:
		return Object{"type": "array", "items": s.of(t.Elem())}
	case reflect.Map:
		return Object{"type": "object", "additionalProperties": s.of(t.Elem())}
	case reflect.Pointer:
		shape := s.of(t.Elem())
		if shape["$ref"] != nil {
			shape = Object{"allOf": []Object{shape}}
		}
		shape["nullable"] = true
		return shape
	case reflect.Struct:
		return s.reference(t)
	}
	return Object{}
}

func (s *Set) reference(t reflect.Type) Object {
	name := strings.ToUpper(t.Name()[:1]) + t.Name()[1:]
	if s.Named == nil {
		s.Named = map[string]Object{}
	}
	if s.Named[name] == nil {
		s.Named[name] = Object{} // ends the descent into a type that holds itself
		s.Named[name] = s.fields(t)
	}
	return Object{"$ref": "#/components/schemas/" + name}
}

func (s *Set) fields(t reflect.Type) Object {
	properties, required := Object{}, map[string]bool{}
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		properties[name] = s.of(field.Type)
		if options == "" {
			required[name] = true
		}
	}
	shape := Object{"type": "object", "properties": properties}
	if len(required) > 0 {
		shape["required"] = slices.Sorted(maps.Keys(required))
	}
	return shape
}
