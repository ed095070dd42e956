package llm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/sashabaranov/go-openai"
	"github.com/sashabaranov/go-openai/jsonschema"

	"github.com/handrail/handrail/event"
)

const (
	replyTokens    = 1024
	thinkingTokens = 8192 // a reasoning model's limit also covers its thoughts

	// nearlyZero is the temperature. go-openai omits a zero, and servers then sample at about 1.
	// The smallest float will not do: llama.cpp divides by it, overflows, and picks tokens at random.
	nearlyZero = 1e-6
)

// A Client asks a chat model for replies that fit a schema. It is safe for concurrent use.
type Client struct {
	endpoint
	// fixedSampling is set once the model is known to refuse temperature and max_tokens, as reasoning models do.
	fixedSampling atomic.Bool
}

// New returns a client. It does not contact the server.
func New(cfg Config) (*Client, error) {
	e, err := newEndpoint(cfg)
	if err != nil {
		return nil, err
	}
	return &Client{endpoint: e}, nil
}

// Ask sends instructions and data, and decodes the answer into reply. Servers
// may ignore the JSON schema, so the answer is validated here, and the model
// gets one chance to repair it. The usage counts even when there is an error.
func (c *Client) Ask(ctx context.Context, instructions, data string, schema []byte, reply any) (event.Usage, error) {
	var usage event.Usage
	var shape jsonschema.Definition
	if err := json.Unmarshal(schema, &shape); err != nil {
		return usage, fmt.Errorf("read the reply's schema: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()

	messages := []openai.ChatCompletionMessage{
		{Role: openai.ChatMessageRoleSystem, Content: instructions},
		{Role: openai.ChatMessageRoleUser, Content: data},
	}
	for repaired := false; ; repaired = true {
		resp, err := retry(ctx, func() (openai.ChatCompletionResponse, error) { return c.complete(ctx, messages, schema) })
		if err != nil {
			return usage, c.explain(err)
		}
		usage.Calls++
		usage.InputTokens += resp.Usage.PromptTokens
		usage.OutputTokens += resp.Usage.CompletionTokens

		var text string
		if len(resp.Choices) > 0 {
			text = resp.Choices[0].Message.Content
		}
		if err = decode(text, shape, reply); err == nil {
			return usage, nil
		}
		if repaired {
			return usage, c.explain(err)
		}
		messages = append(messages,
			openai.ChatCompletionMessage{Role: openai.ChatMessageRoleAssistant, Content: fmt.Sprintf("%.1000s\n", text)},
			openai.ChatCompletionMessage{
				Role:    openai.ChatMessageRoleUser,
				Content: fmt.Sprintf("Error: %v. Reply with one JSON object that fits this schema, and nothing else:\n%s", err, schema),
			})
	}
}

func (c *Client) complete(ctx context.Context, messages []openai.ChatCompletionMessage, schema []byte) (openai.ChatCompletionResponse, error) {
	req := openai.ChatCompletionRequest{
		Model:    c.model,
		Messages: messages,
		ResponseFormat: &openai.ChatCompletionResponseFormat{
			Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "reply", Schema: jsontext.Value(schema), Strict: true},
		},
	}
	if !c.fixedSampling.Load() {
		greedy := req
		greedy.MaxTokens = replyTokens //nolint:staticcheck // Ollama ignores its successor
		greedy.Temperature = nearlyZero
		if openai.NewReasoningValidator().Validate(greedy) == nil {
			resp, err := c.api.CreateChatCompletion(ctx, greedy)
			if !refusesSampling(err) {
				return resp, err
			}
		}
		c.fixedSampling.Store(true)
	}
	req.MaxCompletionTokens = thinkingTokens
	return c.api.CreateChatCompletion(ctx, req)
}

func refusesSampling(err error) bool {
	return status(err) == http.StatusBadRequest &&
		(strings.Contains(err.Error(), "temperature") || strings.Contains(err.Error(), "max_tokens"))
}

// decode accepts exactly one JSON object, after any thoughts and inside any code fence. It does not
// search prose for one: a model that repeats planted JSON must not be taken to have said it.
func decode(text string, shape jsonschema.Definition, reply any) error {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "<think>") {
		_, text, _ = strings.Cut(text, "</think>")
	}
	body := []byte(strings.TrimPrefix(strings.Trim(text, "` \r\n"), "json"))
	var value any
	if json.Unmarshal(body, &value) != nil {
		return errors.New("the reply is not JSON")
	}
	if !jsonschema.Validate(shape, value) || json.Unmarshal(body, reply) != nil {
		return errors.New("the reply does not fit the schema")
	}
	return nil
}
