package indexing

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skybeam/skybeam/grid"
	"github.com/skybeam/skybeam/grid/astrometry"
	"github.com/skybeam/skybeam/io/block"
	"github.com/skybeam/skybeam/io/catalog"
	"github.com/skybeam/skybeam/io/hats"
	"github.com/skybeam/skybeam/io/order"
	"github.com/skybeam/skybeam/io/result"
	"github.com/skybeam/skybeam/io/snapshot"
)

// The defaults of Options.
const (
	DefaultMargin = 5 * grid.Arcsecond
	defaultZone   = 30 * grid.Arcsecond
	defaultRows   = 1_000_000
)

// Options say how to lay a catalogue out. The zero value makes a HATS collection.
type Options struct {
	// By is healpix, zones, a column to sort by, or two or three coordinates to tile.
	By []string
	// Position has the columns of the RA and the declination. They are found by their usual names if it is empty.
	Position []string
	// Margin is how far outside a pixel, or a partition of zones, rows are copied for it. NoMargin copies none.
	Margin   grid.Angle
	NoMargin bool
	Zone     grid.Angle // the height of a zone
	Box      []float64  // the periodic box of tiles, if the table does not state it
	Lookups  []string   // columns that get a secondary index
	// Rows is the most that a partition has, unless they are in one zone or at one position.
	Rows int
}

// Kind returns the kind of layout that By asks for.
func (o Options) Kind() catalog.Kind {
	switch {
	case len(o.By) > 1:
		return catalog.Tiles
	case len(o.By) == 0 || strings.EqualFold(o.By[0], string(catalog.HEALPix)):
		return catalog.HEALPix
	case strings.EqualFold(o.By[0], string(catalog.Zones)):
		return catalog.Zones
	}
	return catalog.Sorted
}

func isOnSky(kind catalog.Kind) bool { return kind == catalog.HEALPix || kind == catalog.Zones }

// Validate checks the options that do not depend on the table.
func (o Options) Validate() error {
	switch kind := o.Kind(); {
	case len(o.By) > 3:
		return fmt.Errorf("--by takes healpix, zones, one column, or two or three coordinates, not %d columns", len(o.By))
	case !(o.Margin >= 0 && o.Margin <= 10*grid.Degree):
		return errors.New("--margin must be from 0arcsec to 10deg")
	case o.Margin != 0 && !isOnSky(kind):
		return errors.New("--margin goes with --by healpix or --by zones")
	case o.Zone != 0 && kind != catalog.Zones:
		return errors.New("--zone-height goes with --by zones")
	case o.Zone != 0 && !(o.Zone >= grid.Arcsecond && o.Zone <= 180*grid.Degree):
		return errors.New("--zone-height must be from 1arcsec to 180deg")
	case len(o.Position) > 0 && kind == catalog.Tiles:
		return errors.New("--by names the coordinates of tiles, so --coords has none to add")
	case len(o.Position) != 0 && len(o.Position) != 2:
		return errors.New("--coords takes two columns, the RA and the declination")
	case len(o.Box) > 0 && kind != catalog.Tiles:
		return errors.New("--box goes with --by x,y,z")
	case o.Rows < 0:
		return errors.New("--tile-rows must be at least 1")
	case kind == catalog.Tiles:
		_, err := grid.Cartesian(len(o.By), o.Box...)
		return err
	}
	return nil
}

// The columns that are added where a position is not stored as plain numbers of degrees, as LSDB and the
// statistics of row groups need it.
var inDegrees = []string{"_ra_deg", "_dec_deg"}

// draft returns as much of a plan as the options and the table's first file settle.
func draft(head *block.Schema, o Options) (p plan, err error) {
	p = plan{Layout: catalog.Layout{Kind: o.Kind(), Box: o.Box}, Rows: cmp.Or(o.Rows, defaultRows)}
	if isOnSky(p.Kind) && !o.NoMargin {
		p.MarginArcsec = cmp.Or(o.Margin, DefaultMargin).Arcseconds()
	}
	if p.Kind == catalog.Zones {
		p.ZoneArcsec = cmp.Or(o.Zone, defaultZone).Arcseconds()
	}
	if err := p.findPosition(head, o); err != nil {
		return p, err
	}
	keys := o.Lookups
	if p.Kind == catalog.Sorted {
		keys = slices.Concat(o.By, keys)
	}
	exact, err := order.By(keys...).Resolve(head)
	if err != nil {
		return p, err
	}
	if p.Kind == catalog.Sorted {
		p.Column, exact = exact[0].Column, exact[1:]
	}
	// What another catalogue's layout left in the table would be stale in this one.
	stale := []string{hats.CellColumn}
	if head.Index("Norder") >= 0 && head.Index("Npix") >= 0 {
		stale = append(stale, hats.PathColumns...)
	}
	p.Dropped = slices.DeleteFunc(stale, func(name string) bool { return name == p.Column || slices.Contains(p.Source, name) })
	for _, name := range exact.Columns() {
		if slices.Contains(p.Dropped, name) || slices.Contains([]string{catalog.PartitionColumn, catalog.GroupColumn, "Norder", "Npix"}, name) {
			return p, fmt.Errorf("column %q can have no look-up, because the layout uses that name", name)
		}
		p.Lookups = append(p.Lookups, catalog.Lookup{Column: name})
	}
	return p, nil
}

func (p *plan) findPosition(head *block.Schema, o Options) (err error) {
	switch p.Source = o.Position; {
	case p.Kind == catalog.Tiles:
		p.Source, p.Cartesian = o.By, true
	case len(p.Source) > 0:
	case isOnSky(p.Kind):
		if p.Source, err = astrometry.FindSky(head); err != nil {
			return fmt.Errorf("%w; name them with --coords, or choose another layout with --by", err)
		}
	default: // a position is not needed, and only helps searches
		if p.Source, err = astrometry.FindSky(head); err != nil {
			p.Source, err = astrometry.FindCartesian(head)
			p.Cartesian = err == nil
		}
		p.Source, _ = astrometry.CheckPosition(head, p.Source)
	}
	p.Source, err = astrometry.CheckPosition(head, p.Source)
	return err
}

// settle returns the columns to store, given the table's final types.
func (p *plan) settle(table *block.Schema) *block.Schema {
	p.Position, p.Added = p.Source, nil
	var before, after []block.Field
	if p.Kind == catalog.HEALPix {
		before = []block.Field{{Name: hats.CellColumn, Repetition: block.Optional, Type: block.Int64Type}}
	}
	if isOnSky(p.Kind) && !p.hasPlainPosition(table) {
		p.Position = inDegrees
		for _, name := range inDegrees {
			after = append(after, block.Field{Name: name, Type: block.Float64Type, Unit: "deg"})
		}
	}
	for _, f := range slices.Concat(before, after) {
		p.Added = append(p.Added, f.Name)
	}
	kept := slices.DeleteFunc(slices.Clone(table.Fields), func(f block.Field) bool {
		return slices.Contains(p.Dropped, f.Name) || slices.Contains(p.Added, f.Name)
	})
	stored := &block.Schema{Fields: slices.Concat(before, kept, after), Meta: map[string]string{}}
	for key, value := range table.Meta {
		if !slices.Contains(staleMeta, key) {
			stored.Meta[key] = value
		}
	}
	// Other jobs take the box from there, for the position that they find by its usual names.
	if usual, _ := astrometry.FindCartesian(table); len(p.Box) > 0 && len(usual) == 3 && slices.Equal(usual, p.Source) {
		maps.Copy(stored.Meta, snapshot.Header{Box: [3]float64(slices.Repeat(p.Box, 3))}.Meta())
	}
	return stored
}

// staleMeta describes the input's own columns, order and making.
var staleMeta = []string{"ARROW:schema", "pandas", "org.apache.spark.sql.parquet.row.metadata", result.ManifestKey}

func (p *plan) hasPlainPosition(s *block.Schema) bool {
	return !slices.ContainsFunc(p.Position, func(name string) bool {
		return !astrometry.IsPlain(s.Fields[s.Index(name)], p.Cartesian)
	})
}

func (p *plan) space() grid.Space {
	if p.Cartesian {
		return grid.Space{Dims: len(p.Source)}
	}
	return grid.Space{}
}
