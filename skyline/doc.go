// Package skyline finds the rows of a table that no other row beats, and answers that for any subset of the criteria
// from a stored skycube.
//
// Values become 64-bit keys in their own order, so every comparison is exact: -0 equals 0, and integers are never
// rounded. Equal rows all stay. A row with a null or a NaN in any criterion takes no part.
//
// [Of] first drops the rows that the best of a sample beat. It cuts the rest by a kd-tree into windows of 4,096, and
// indexes each by bitmaps, so that one AND tries a row against 64 others. Where a few criteria oppose each other, it cuts
// only those. A [Sifter] does the first step for a table that comes in blocks.
//
// If the columns X determine the columns Y, the skyline over X lies within that over X and Y together. A [Cube] therefore
// stores skylines only for the sets of criteria that determine no other, and finds the rest within those. [OpenCube] suits
// many queries, and [CubeInfo.Ask] a single one.
package skyline
