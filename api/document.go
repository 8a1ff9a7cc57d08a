package api

import (
	"maps"
	"net/http"
	"strconv"
	"strings"

	"benchline/api/internal/schema"
	"benchline/internal/site/problem"
)

type object = schema.Object

// document describes the routes in OpenAPI 3.0.
func document(version string) object {
	var schemas schema.Set
	paths := map[string]object{}
	for _, r := range routes() {
		if paths[r.path] == nil {
			paths[r.path] = object{}
		}
		paths[r.path][strings.ToLower(r.method)] = r.operation(&schemas)
	}
	return object{
		"openapi": "3.0.3",
		"info":    object{"title": "Benchline", "version": version, "description": "Later releases may add routes, parameters and fields."},
		"paths":   paths,
		"components": object{
			"schemas":         schemas.Named,
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}},
		},
	}
}

func (r route) operation(schemas *schema.Set) object {
	responses := object{"default": object{"description": "A refusal", "content": object{problem.ContentType: object{"schema": schemas.Reply(problem.Problem{})}}}}
	for status, reply := range r.replies {
		response := object{"description": http.StatusText(status)}
		switch {
		case status >= http.StatusBadRequest:
			response["content"] = object{problem.ContentType: object{"schema": schemas.Reply(reply)}}
		case reply != nil:
			response["content"] = content(reply, schemas.Reply)
		}
		responses[strconv.Itoa(status)] = response
	}
	operation := object{"summary": r.summary, "parameters": r.describeParameters(), "responses": responses, "x-scope": r.scope}
	if r.scope != anyone {
		operation["description"] = "Needs the scope " + string(r.scope) + "."
		operation["security"] = []object{{"token": []string{}}}
	}
	if r.body != nil {
		operation["requestBody"] = object{"content": content(r.body, schemas.Request)}
	}
	return operation
}

func content(body any, schemaOf func(any) object) object {
	var shape object
	mediaType := "application/json"
	switch body := body.(type) {
	case contentType:
		mediaType, shape = string(body), object{"type": "string", "format": "binary"}
	case contentTypes:
		all := object{}
		for _, one := range body {
			maps.Copy(all, content(one, schemaOf))
		}
		return all
	case list:
		shape = object{"type": "object", "required": []string{body.name, "next"}, "properties": object{
			body.name: object{"type": "array", "items": schemaOf(body.item)},
			"next":    object{"type": "string", "nullable": true},
		}}
	default:
		shape = schemaOf(body)
	}
	return object{mediaType: object{"schema": shape}}
}

func (r route) describeParameters() []object {
	described, text := []object{}, object{"type": "string"}
	for segment := range strings.SplitSeq(r.path, "/") {
		if name, variable := strings.CutPrefix(segment, "{"); variable {
			described = append(described, object{"name": strings.TrimSuffix(name, "}"), "in": "path", "required": true, "schema": text})
		}
	}
	for _, name := range r.parameters {
		shape := text
		if isRepeatable(name) {
			shape = object{"type": "array", "items": text}
		}
		described = append(described, object{"name": name, "in": "query", "description": parameterMeanings[name], "schema": shape})
	}
	return described
}
