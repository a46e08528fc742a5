// Package treefile reads the tree_*.dat of Consistent-Trees, whose names are in their first comment, and not their last.
package treefile
