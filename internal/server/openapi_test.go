package server

import (
	"encoding"
	"io"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/remote"
	"github.com/handrail/handrail/memory"
)

// description returns openapi.yaml, made strict: an object has only the fields that it lists.
func description(t *testing.T) *openapi3.T {
	t.Helper()
	doc, err := openapi3.NewLoader().LoadFromData(openAPI)
	if err == nil {
		err = doc.Validate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, schema := range doc.Components.Schemas {
		if schema.Value.Properties != nil {
			schema.Value.AdditionalProperties.Has = new(false)
		}
	}
	return doc
}

func TestDescriptionHasTheRoutes(t *testing.T) {
	described, served := map[string]any{}, map[string]any{}
	for path, item := range description(t).Paths.Map() {
		for method, op := range item.Operations() {
			described[method+" "+path] = op.Extensions["x-role"]
		}
	}
	for _, r := range routes() {
		served[r.pattern] = string(r.role)
	}
	if !maps.Equal(described, served) {
		t.Errorf("described: %v\nserved: %v", described, served)
	}
}

// TestDescriptionHasTheFields covers the fields that no scenario happens to fill.
func TestDescriptionHasTheFields(t *testing.T) {
	schemas := description(t).Components.Schemas
	fields := map[*openapi3.Schema]map[string]bool{}
	var visit func(reflect.Type, *openapi3.Schema)
	visit = func(typ reflect.Type, schema *openapi3.Schema) {
		switch kind := typ.Kind(); {
		case kind == reflect.Pointer:
			visit(typ.Elem(), schema)
		case kind == reflect.Slice && schema.Items != nil:
			visit(typ.Elem(), schema.Items.Value)
		case kind == reflect.Struct && !typ.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
			if fields[schema] == nil {
				fields[schema] = map[string]bool{}
			}
			for field := range typ.Fields() {
				switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
				case field.Anonymous && name == "":
					visit(field.Type, schema)
				case name == "-" || !field.IsExported():
				case schema.Properties[name] == nil:
					t.Errorf("openapi.yaml lacks the field %q of %v", name, typ)
				default:
					fields[schema][name] = true
					visit(field.Type, schema.Properties[name].Value)
				}
			}
		}
	}
	for name, v := range map[string]any{
		"Problem": problem{}, "Status": status{}, "Identity": identity{}, "Event": event.Event{}, "Probe": remote.Probe{}, "Outcome": remote.Outcome{},
		"Delegation": delegation{}, "Authority": authority{}, "ApprovalProgress": remote.Progress{}, "Approval": remote.Answered{},
		"Waiting": remote.Waiting{}, "Consent": remote.Consent{}, "RuleList": ruleList{}, "LogPage": logPage{}, "Interruptions": interruptions{},
		"SessionList": sessionList{}, "Session": sessionDetail{}, "ReportList": reportList{}, "Report": diagnosis{}, "Reinstatement": reinstatement{},
		"Picture": drawing{}, "RepairStep": repairStep{}, "RepairState": repairState{}, "MemoryList": memoryList{}, "MemoryEntry": memory.Entry{},
		"Diff": diff{}, "Rollback": rollback{}, "Imported": imported{},
	} {
		visit(reflect.TypeOf(v), schemas[name].Value)
	}
	for name, schema := range schemas {
		for property := range schema.Value.Properties {
			if !fields[schema.Value][property] {
				t.Errorf("openapi.yaml has %s.%s, which the server does not", name, property)
			}
		}
	}
}

// TestAPI runs the scenarios, holds every exchange against the description, and
// then requires that each success and each parameter that it describes was seen.
func TestAPI(t *testing.T) {
	doc := description(t)
	openapi3filter.RegisterBodyDecoder("application/jsonl", openapi3filter.PlainBodyDecoder)
	var seen sync.Map
	ran := 0
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			ran++
			f := start(t, withPolicy(scenarioPolicy))
			f.watch = func(req *http.Request, sent string, resp *http.Response, got []byte) {
				_, pattern := f.mux.Handler(req)
				method, path, routed := strings.Cut(pattern, " ")
				if !routed {
					return
				}
				item := doc.Paths.Value(path)
				in := &openapi3filter.RequestValidationInput{
					Request: req.Clone(t.Context()), PathParams: map[string]string{"id": "x", "number": "1"},
					Route:   &routers.Route{Spec: doc, Path: path, PathItem: item, Method: method, Operation: item.GetOperation(method)},
					Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, IncludeResponseStatus: true},
				}
				out := &openapi3filter.ResponseValidationInput{RequestValidationInput: in, Status: resp.StatusCode, Header: resp.Header, Options: in.Options}
				if err := openapi3filter.ValidateResponse(t.Context(), out.SetBodyBytes(got)); err != nil {
					t.Errorf("the reply to %s: %.600v", pattern, err)
				}
				if resp.StatusCode >= 300 {
					return
				}
				if in.Request.Body = io.NopCloser(strings.NewReader(sent)); strings.Contains(sent, "\n") {
					in.Request.Header.Set("Content-Type", "application/jsonl")
				}
				if err := openapi3filter.ValidateRequest(t.Context(), in); err != nil {
					t.Errorf("%s took an undescribed request: %.600v", pattern, err)
				}
				seen.Store(pattern+" "+resp.Status[:3], true)
				for name := range req.URL.Query() {
					if seen.Store(pattern+" "+name, true); slices.Concat(item.Parameters, in.Route.Operation.Parameters).GetByInAndName("query", name) == nil {
						t.Errorf("%s has no parameter %q", pattern, name)
					}
				}
			}
			scenario(f)
		})
	}
	for path, item := range doc.Paths.Map() {
		for method, op := range item.Operations() {
			parts := slices.Collect(maps.Keys(op.Responses.Map()))
			for _, p := range slices.Concat(item.Parameters, op.Parameters) {
				if p.Value.In == "query" {
					parts = append(parts, p.Value.Name)
				}
			}
			for _, part := range parts {
				if _, ok := seen.Load(method + " " + path + " " + part); !ok && part != "default" && ran == len(scenarios) {
					t.Errorf("no scenario shows %s %s with %s", method, path, part)
				}
			}
		}
	}
}
