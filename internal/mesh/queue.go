package mesh

// A queue is a binary heap that gives up its cheapest item first. Unlike
// container/heap it does not allocate for each item.
type queue[T any] []costed[T]

type costed[T any] struct {
	cost float64
	item T
}

func (q *queue[T]) push(cost float64, item T) {
	h := append(*q, costed[T]{})
	i := len(h) - 1
	for ; i > 0 && h[(i-1)/2].cost > cost; i = (i - 1) / 2 {
		h[i] = h[(i-1)/2]
	}
	h[i], *q = costed[T]{cost, item}, h
}

func (q *queue[T]) pop() (cost float64, item T) {
	h, n := *q, len(*q)-1
	top, last, i := h[0], h[n], 0
	for child := 1; child < n; i, child = child, 2*child+1 {
		if child+1 < n && h[child+1].cost < h[child].cost {
			child++
		}
		if h[child].cost >= last.cost {
			break
		}
		h[i] = h[child]
	}
	h[i], *q = last, h[:n]
	return top.cost, top.item
}
