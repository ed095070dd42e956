package trace

func (g *Graph) Successors(n *Node) []Turn { return g.successors(n) }
