package main

// The kernels of ../block.go, and the layout of its types.
const (
	blockLanes    = 32
	blockRowBytes = 8 * blockLanes
	blockIDBits   = 26
	blockStride   = 16
	blockLeastAt  = blockRowBytes // in a BlockScan
	blockBoundAt  = blockLeastAt + 3*8
)

func init() {
	const arguments = "(scan *BlockScan, v []float64, block *BlockRow, ids *BlockKeys, first uint64)"

	define("scanPoints"+arguments, func(a *asm) {
		scan, done := a.Reg(a.Arg("scan")), a.Label()
		sums := blockSums(a, func(d, x vec, row mem) { a.Do(sub, d, x, row) }, func(sums []vec, left reg) {
			due := a.Reg(left)
			a.Int(and, due, blockStride-1)
			a.If(due, "==", 0, func() { jumpIfAllAbove(a, sums, scan.at(blockBoundAt), done) })
		})
		a.Mark(done)
		least := leastKeys(a, scan, sums)
		var earlier []vec
		for i := range least {
			earlier = append(earlier, a.Vec(f64, splat(scan.at(blockLeastAt+8*i))))
		}
		storeLeast(a, scan, mergeLeast(a, least, earlier))
	})

	define("scanBoxes"+arguments, func(a *asm) {
		scan, toHigh := a.Reg(a.Arg("scan")), a.Reg(a.Len("v"))
		a.Int(mul, toHigh, blockRowBytes)
		sums := blockSums(a, func(d, x vec, low mem) {
			a.Do(maximum, d, x, low)
			a.Do(minimum, d, d, low.base.plus(toHigh, 1).at(low.offset))
			a.Do(sub, d, x, d)
		}, func([]vec, reg) {})
		storeLeast(a, scan, leastKeys(a, scan, sums))
	})
}

// blockSums returns the sum of the squared offsets in each lane of a block.
// Products are rounded before they are added, as in the reference distance.
// between runs between two columns, with the number that are left.
func blockSums(a *asm, offset func(d, x vec, row mem), between func(sums []vec, left reg)) []vec {
	sums := a.Zeros(f64, blockLanes/a.Lanes(f64))
	v, left, block := a.Reg(a.Base("v")), a.Reg(a.Len("v")), a.Reg(a.Arg("block"))
	next, done := a.Label(), a.Label()
	a.Mark(next)
	a.Scope(func() {
		x, d := a.Vec(f64, splat(v.at(0))), a.Vec(f64, nil)
		for i, sum := range sums {
			offset(d, x, block.at(i*a.width()))
			a.Do(mul, d, d, d)
			a.Do(add, sum, sum, d)
		}
	})
	a.Int(sub, left, 1)
	a.JumpIf(left, "==", 0, done)
	a.Int(add, v, 8)
	a.Int(add, block, blockRowBytes)
	a.Scope(func() { between(sums, left) })
	a.Jump(next)
	a.Mark(done)
	return sums
}

func jumpIfAllAbove(a *asm, sums []vec, bound mem, label string) {
	least, limit, within := a.Vec(f64, sums[0]), a.Vec(f64, splat(bound)), a.Reg(nil)
	for _, sum := range sums[1:] {
		a.Do(minimum, least, least, sum)
	}
	a.Compare(least, "<=", limit)
	a.Bits(within, f64)
	a.JumpIf(within, "==", 0, label)
}

// leastKeys turns sums into keys and stores them. It returns the least three,
// each in every lane. Keys are positive floats, and are compared as such.
func leastKeys(a *asm, scan reg, sums []vec) []vec {
	var lists [][]vec
	a.Scope(func() {
		ids, first, id := a.Reg(a.Arg("ids")), a.Vec(f64, a.Arg("first")), a.Vec(f64, nil)
		distance := a.Pattern(f64, -1<<blockIDBits)
		for i, key := range sums {
			a.Do(or, id, first, ids.at(i*a.width()))
			a.Do(and, key, key, distance)
			a.Do(or, key, key, id)
			a.Store(scan.at(i*a.width()), key)
			lists = append(lists, []vec{key})
		}
	})
	for n := len(lists) / 2; n > 0; n /= 2 {
		for i := range n {
			lists[i] = mergeLeast(a, lists[i], lists[i+n])
		}
	}
	least := lists[0]
	for size := a.width() / 2; size >= 8; size /= 2 {
		a.Scope(func() {
			others := make([]vec, len(least))
			for i := range others {
				others[i] = a.Vec(f64, nil)
				a.Swap(others[i], least[i], size)
			}
			mergeLeast(a, least, others)
		})
	}
	return least
}

// mergeLeast merges two sorted lists of the same length, lane by lane, and
// returns up to the least three in their registers. Lists of three end up in x.
func mergeLeast(a *asm, x, y []vec) (merged []vec) {
	a.Scope(func() {
		loser := a.Vec(f64, nil)
		a.Do(maximum, loser, x[0], y[0])
		a.Do(minimum, x[0], x[0], y[0])
		if len(x) == 1 {
			a.Load(y[0], loser)
			merged = []vec{x[0], y[0]}
			return
		}
		a.Do(minimum, y[1], x[1], y[1])
		a.Do(minimum, x[1], loser, y[1])
		a.Do(maximum, y[1], loser, y[1])
		if merged = []vec{x[0], x[1], y[1]}; len(x) == 3 {
			a.Do(minimum, x[2], x[2], y[2])
			a.Do(minimum, x[2], x[2], y[1])
			merged = x
		}
	})
	return merged
}

func storeLeast(a *asm, scan reg, least []vec) {
	for i, key := range least {
		a.StoreFirst(scan.at(blockLeastAt+8*i), key)
	}
}
