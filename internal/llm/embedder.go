package llm

import (
	"context"
	"errors"
	"slices"

	"github.com/sashabaranov/go-openai"
)

const embeddingBatch = 128

// An Embedder turns texts into vectors at an embeddings endpoint. It is safe for concurrent use.
type Embedder struct{ endpoint }

// NewEmbedder returns an embeddings client. It does not contact the server.
func NewEmbedder(cfg Config) (*Embedder, error) {
	e, err := newEndpoint(cfg)
	if err != nil {
		return nil, err
	}
	return &Embedder{e}, nil
}

// Embed returns one vector for each text, in order.
func (e *Embedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	ctx, cancel := context.WithTimeout(ctx, e.timeout)
	defer cancel()

	var vectors [][]float32
	for batch := range slices.Chunk(texts, embeddingBatch) {
		resp, err := retry(ctx, func() (openai.EmbeddingResponse, error) {
			return e.api.CreateEmbeddings(ctx, openai.EmbeddingRequestStrings{Input: batch, Model: openai.EmbeddingModel(e.model)})
		})
		if err != nil {
			return nil, e.explain(err)
		}
		ordered := make([][]float32, len(batch))
		for _, item := range resp.Data {
			if item.Index >= 0 && item.Index < len(batch) {
				ordered[item.Index] = item.Embedding
			}
		}
		vectors = append(vectors, ordered...)
	}
	for _, vector := range vectors {
		if len(vector) != len(vectors[0]) || !slices.ContainsFunc(vector, func(x float32) bool { return x != 0 }) {
			return nil, e.explain(errors.New("the reply lacks a usable vector for each text"))
		}
	}
	return vectors, nil
}
