package search

// costs holds the coefficients of the cost model, in cycles unless they are
// marked as factors. They were measured on Zen 5, and affect only speed. To fit
// them to another processor, or after a change to a method, run
//
//	go test -run=NONE -bench=Calibrate ./internal/search
var costs = struct {
	// Measuring one candidate in float64, and rejecting it.
	NarrowDistance, NarrowColumn float64 // under rows.Wide columns
	WideDistance, WideVector     float64 // the units are in the core's own cache
	SharedCacheColumn            float64
	MemoryDistance, MemoryColumn float64

	// Putting one of the k nearest in its list, and moving one match to do so.
	Insert, Shift float64

	LoopRow, LoopAlone float64 // a row, and more if it is the only one

	ScreenRow, ScreenAlone float64 // likewise
	PackColumn             float64 // of a row
	RepackValue            float64 // of a unit
	ScoreWord, ScoreUnit   float64 // for a vector of units
	PartialTile            float64 // factor on ScoreWord, under kernel.TileRows rows

	ShortlistBlock                  float64
	ShortlistColumn                 float64 // for a vector of rows
	ShortlistProduct, ShortlistRank float64 // likewise, for a unit: a column, and a rank
	ShortlistMatch                  float64 // factor on the cost of measuring

	AnchorRow, AnchorColumn float64 // to sort and gather a row

	WideNodes  float64 // factor on the leaves' cost, for the boxes above them
	WideLeaf   float64 // beside its distances
	WideMerge  float64 // more for a leaf, if k is over 2
	WideInsert float64 // factor on the cost of inserting

	PacketRow, PacketColumn  float64
	PacketWideMatch          float64 // from rows.Wide columns
	PacketVector, PacketUnit float64 // for a vector of rows: a column, and the rest
}{
	NarrowDistance: 6, NarrowColumn: 1,
	WideDistance: 8, WideVector: 1.5,
	SharedCacheColumn: 0.4,
	MemoryDistance:    50, MemoryColumn: 1.2,

	Insert: 15, Shift: 0.25,

	LoopRow: 60, LoopAlone: 90,

	ScreenRow: 250, ScreenAlone: 400,
	PackColumn:  0.5,
	RepackValue: 4,
	ScoreWord:   0.6, ScoreUnit: 4,
	PartialTile: 3,

	ShortlistBlock: 300, ShortlistColumn: 4,
	ShortlistProduct: 0.6, ShortlistRank: 0.4,
	ShortlistMatch: 0.7,

	AnchorRow: 18, AnchorColumn: 0.9,

	WideNodes: 1, WideLeaf: 90, WideMerge: 190, WideInsert: 1,

	PacketRow: 25, PacketColumn: 2,
	PacketWideMatch: 25,
	PacketVector:    1.65, PacketUnit: 7,
}

// The number of float64 values that stay in each cache.
const (
	coreCacheValues   = 1 << 16
	sharedCacheValues = 1 << 21
)

// How much work the methods meet. These depend on the data and not on the processor.
const (
	visitsPerCubedCol = 0.04 // a narrow row visits 1 + this × columns³ leaves of the wide tree
	ranksPerVisit     = 32   // and as many again for each so many of k
	packetLeastSpread = 1.3  // a packet visits this many times the leaves of one row,
	packetSpread      = 2    // and this × √(leaves for each row) times more

	maxShifts = 256 // that inserting a match takes

	typicalBoxShare    = 0.4 // of the units, that a row scores
	candidateCycles    = 25  // to handle one, beside its distance
	extraCandidates    = 2   // beyond k, that the screen lets through
	candidatesPerMatch = 1.3 // that even the finest format lets through
	finerFormatMargin  = 1.5 // by which a finer format must repay its slower scores
)

// The sizes from which a method is used.
const (
	maxTreeCols = 64
	maxPacketK  = 256

	maxShortlistUnits = 1024 // Their places take bits from the keys.

	anchorsAtUnits, maxAnchorK = 64, 32
	maxAnchors, maxAnchorCols  = 256, 128 // The shortlists take up to 64 MB, or a few copies of the units.
	anchorProbes, probeMargin  = 8, 32    // the rows of a probe, and how many times its cost they might save

	// Whether a tree prunes wide rows depends on the data, and shows only once it
	// is built. That takes as long as screening thousands of rows, and with few
	// units even a perfect tree saves little.
	treeAtRows  = 512 // for each column
	treeAtUnits = 16  // likewise

	// Int7 packs more slowly and lets more through, which many wide units repay.
	int7AtUnits, int7AtCols = 192, 40

	islandsAtUnits, islandsAtRows = 512, 256
	islandsAtScores               = 1 << 21 // rows × units, beside which finding none is cheap
	islandsAtValues               = 1 << 16 // rows × columns, beside which assigning a unit is
	maxIslands                    = 1024

	costlyDistance = 70 // cycles, from which ruling a candidate out is cheaper than measuring it

	boxesAtUnits, boxesAtValues = 256, 1 << 15
	boxesAtRowValues            = 512 // rows × columns, from which scoring a box outweighs starting to
	boxesPayBelow               = 0.7 // the share of the units that a row scores
	maxBoxK                     = boxUnits / 2
	maxGaps                     = 1 << 22 // rows × boxes, in a batch
)

// The limits on a block of rows.
const (
	minBlockCycles  = 1e5     // worth waking a worker for
	maxBlockCycles  = 3e7     // soon over, if it is cancelled
	maxBlockMatches = 1 << 17 // 2 MB
	maxRawRows      = 1 << 13
)
