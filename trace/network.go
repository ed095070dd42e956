package trace

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/floats"
)

// A matrix has a row for each node, or for each candidate.
type matrix struct {
	rows, cols int
	data       []float64
}

func newMatrix(rows, cols int) matrix { return matrix{rows, cols, make([]float64, rows*cols)} }

func (m matrix) row(i int) []float64 { return m.data[i*m.cols : (i+1)*m.cols] }

// addProduct adds the product of a and b, each transposed or not, to m.
func (m matrix) addProduct(ta blas.Transpose, a matrix, tb blas.Transpose, b matrix) {
	inner := a.cols
	if ta == blas.Trans {
		inner = a.rows
	}
	gonum.Implementation{}.Dgemm(ta, tb, m.rows, m.cols, inner, 1, a.data, a.cols, b.data, b.cols, 1, m.data, m.cols)
}

// A layer is an affine map, followed by a rectifier unless it is the last. Its parameters are a part of its network's.
type layer struct {
	in, out, offset int
	last            bool
}

func (l layer) end() int { return l.offset + (l.in+1)*l.out }

// then returns the layer whose parameters follow.
func (l layer) then(in, out int) layer { return layer{in: in, out: out, offset: l.end()} }

func (l layer) thenLast(out int) layer { return layer{l.out, out, l.end(), true} }

func (l layer) split(params []float64) (weights matrix, bias []float64) {
	bias = params[l.end()-l.out : l.end()]
	return matrix{l.out, l.in, params[l.offset : l.end()-l.out]}, bias
}

// randomise draws the layer's first weights. A last layer starts at zero, so an untrained network adds nothing.
func (l layer) randomise(params []float64, r *rand.Rand) {
	if w, _ := l.split(params); !l.last {
		for i := range w.data {
			w.data[i] = r.NormFloat64() / math.Sqrt(float64(l.in))
		}
	}
}

func (l layer) forward(params []float64, x matrix) matrix {
	w, bias := l.split(params)
	y := newMatrix(x.rows, l.out)
	for i := range y.rows {
		copy(y.row(i), bias)
	}
	if y.addProduct(blas.NoTrans, x, blas.Trans, w); !l.last {
		for i, v := range y.data {
			y.data[i] = max(v, 0)
		}
	}
	return y
}

// backward adds to grad the gradient of the parameters, given that of the output y, which it overwrites.
// If dx has rows, it adds the gradient of the input to that.
func (l layer) backward(params, grad []float64, x, y, dy, dx matrix) {
	for i, v := range y.data {
		if v == 0 && !l.last {
			dy.data[i] = 0
		}
	}
	dw, dbias := l.split(grad)
	dw.addProduct(blas.Trans, dy, blas.NoTrans, x)
	for i := range dy.rows {
		floats.Add(dbias, dy.row(i))
	}
	if w, _ := l.split(params); dx.rows > 0 {
		dx.addProduct(blas.NoTrans, dy, blas.NoTrans, w)
	}
}

// A scorer gives each row a score, through one hidden layer. The score is added to the row's first feature, so that
// training starts from that estimate and corrects it.
type scorer struct{ hidden, top layer }

func newScorer(features int) scorer {
	hidden := layer{}.then(features, width)
	return scorer{hidden, hidden.thenLast(1)}
}

func (s scorer) initial(r *rand.Rand) []float64 {
	params := make([]float64, s.top.end())
	s.hidden.randomise(params, r)
	return params
}

// forward returns the scores, and a function that adds the parameters' gradient to grad, given that of the scores.
func (s scorer) forward(params []float64, x matrix) (scores []float64, backward func(dscores, grad []float64)) {
	h := s.hidden.forward(params, x)
	y := s.top.forward(params, h)
	for i := range y.data {
		y.data[i] += x.row(i)[0]
	}
	return y.data, func(dscores, grad []float64) {
		dh := newMatrix(h.rows, h.cols)
		s.top.backward(params, grad, h, y, matrix{y.rows, 1, dscores}, dh)
		s.hidden.backward(params, grad, x, h, dh, matrix{})
	}
}

func sigmoid(logit float64) float64 { return 1 / (1 + math.Exp(-logit)) }

// crossEntropy returns the loss of a logit against a label, and its derivative. The label is softened, which keeps a network
// from growing surer than dialogues unlike its own would justify.
func crossEntropy(logit float64, label bool) (loss, slope float64) {
	const doubt = 0.005
	want := doubt + (1-2*doubt)*flag(label)
	return max(logit, 0) + math.Log1p(math.Exp(-math.Abs(logit))) - want*logit, sigmoid(logit) - want
}

// adam is the AdamW optimiser.
type adam struct {
	params, mean, square []float64
	decay                float64
	steps                float64
}

func newAdam(params []float64, decay float64) *adam {
	return &adam{params: params, mean: make([]float64, len(params)), square: make([]float64, len(params)), decay: decay}
}

func (a *adam) step(grad []float64, rate float64) {
	const beta1, beta2, epsilon = 0.9, 0.999, 1e-8
	a.steps++
	unbias1, unbias2 := 1-math.Pow(beta1, a.steps), 1-math.Pow(beta2, a.steps)
	for i, g := range grad {
		a.mean[i] = beta1*a.mean[i] + (1-beta1)*g
		a.square[i] = beta2*a.square[i] + (1-beta2)*g*g
		a.params[i] -= rate * (a.mean[i]/unbias1/(math.Sqrt(a.square[i]/unbias2)+epsilon) + a.decay*a.params[i])
	}
}
