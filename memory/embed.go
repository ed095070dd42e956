package memory

import (
	"context"
	"errors"
	"hash/fnv"
	"strings"
	"unicode"
)

var errNoVector = errors.New("the embedder gave no vector for a key")

// An Embedder turns texts into vectors, one for each.
type Embedder interface {
	Embed(ctx context.Context, texts []string) ([][]float32, error)
	// ID differs between embedders whose vectors cannot be compared.
	ID() string
}

// wordEmbedder hashes a text's words, word pairs and stems into a vector. Keys
// are short and use a small vocabulary, so shared wording is a fair measure of likeness.
type wordEmbedder struct{}

const (
	dimensions = 512
	stemLength = 4
)

func (wordEmbedder) ID() string { return "words-1" }

func (wordEmbedder) Embed(_ context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		vector := make([]float32, dimensions)
		vector[0] = 0.01 // a zero vector has no cosine
		add := func(feature string, weight float32) {
			h := fnv.New32a()
			h.Write([]byte(feature))
			vector[h.Sum32()%dimensions] += weight
		}
		previous := ""
		for _, word := range strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }) {
			switch word {
			case "a", "an", "the", "in", "of", "to", "and", "on", "for", "from", "with":
				continue
			}
			add(word, 1)
			add(word[:min(len(word), stemLength)]+"-", 1)
			add(previous+" "+word, 0.5)
			previous = word
		}
		vectors[i] = vector
	}
	return vectors, nil
}
