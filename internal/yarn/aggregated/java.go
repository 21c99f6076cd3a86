package aggregated

import (
	"cmp"
	"io"
	"slices"
)

// The tags of Java's serialization that an IFile's index needs.
const (
	javaStart = 0xaced0005

	tagNull      = 0x70
	tagReference = 0x71
	tagClass     = 0x72
	tagObject    = 0x73
	tagString    = 0x74
	tagBlock     = 0x77
	tagEnd       = 0x78
	tagLongBlock = 0x7a
	tagEnum      = 0x7e

	firstHandle = 0x7e0000
	// writesMore is the flag of a class that adds values of its own, as lists and maps do.
	writesMore = 1
	maxDepth   = 32
)

var primitiveBytes = map[byte]int64{'B': 1, 'Z': 1, 'C': 2, 'S': 2, 'I': 4, 'F': 4, 'J': 8, 'D': 8}

// javaValue is a string, a number, an object or the description of a class.
type javaValue struct {
	text   string
	number int64
	// fields are an object's, and items what it wrote besides: a list's elements, or a map's keys and values in turn.
	fields []javaField
	items  []*javaValue
	// parent is a class's.
	parent *javaValue
}

type javaField struct {
	name  string
	kind  byte
	value *javaValue
}

func (v *javaValue) field(name string) *javaValue {
	if i := slices.IndexFunc(v.fields, func(f javaField) bool { return f.name == name }); i >= 0 {
		return cmp.Or(v.fields[i].value, &javaValue{})
	}
	return &javaValue{}
}

// javaStream reads data, and runs no code.
type javaStream struct {
	data
	handles []*javaValue
	depth   int
}

func readJava(from io.Reader) (*javaValue, error) {
	s := &javaStream{data: data{from: from}}
	if s.unsigned(4) != javaStart {
		return nil, ErrNotAggregated
	}
	value := s.value()
	return value, s.err
}

func (s *javaStream) value() *javaValue { return s.tagged(s.unsigned(1)) }

func (s *javaStream) remember(v *javaValue) *javaValue {
	s.handles = append(s.handles, v)
	return v
}

func (s *javaStream) tagged(tag int64) *javaValue {
	if s.depth++; s.depth > maxDepth {
		s.fail("its index is nested too deep")
		tag = tagNull
	}
	defer func() { s.depth-- }()
	switch tag {
	case tagNull:
	case tagString:
		return s.remember(&javaValue{text: s.utf()})
	case tagReference:
		if i := s.signed(4) - firstHandle; i >= 0 && i < int64(len(s.handles)) {
			return s.handles[i]
		}
		s.fail("its index refers to nothing")
	case tagClass:
		return s.class()
	case tagObject:
		class := s.value()
		object := s.remember(&javaValue{})
		s.fill(object, class, maxDepth)
		return object
	case tagEnum:
		s.value()
		constant := s.remember(&javaValue{})
		constant.text = s.value().text
		return constant
	default:
		s.fail("its index has a value of an unknown kind")
	}
	return &javaValue{}
}

func (s *javaStream) class() *javaValue {
	const versionBytes = 8
	class := s.remember(&javaValue{text: s.utf()})
	s.skip(versionBytes)
	class.number = s.unsigned(1)
	for n := s.unsigned(2); n > 0 && s.err == nil; n-- {
		field := javaField{kind: byte(s.unsigned(1)), name: s.utf()}
		if primitiveBytes[field.kind] == 0 {
			s.value() // the name of its class
		}
		class.fields = append(class.fields, field)
	}
	s.extras()
	class.parent = s.value()
	return class
}

// fill reads the part of an object that a class describes, after those of its ancestors.
func (s *javaStream) fill(object, class *javaValue, ancestors int) {
	if ancestors == 0 {
		s.fail("its index has a class that descends from itself")
	}
	if class.parent == nil || s.err != nil {
		return
	}
	s.fill(object, class.parent, ancestors-1)
	for _, field := range class.fields {
		if s.err != nil {
			return
		}
		if size := primitiveBytes[field.kind]; size > 0 {
			field.value = &javaValue{number: s.signed(size)}
		} else {
			field.value = s.value()
		}
		object.fields = append(object.fields, field)
	}
	if class.number&writesMore != 0 {
		object.items = append(object.items, s.extras()...)
	}
}

func (s *javaStream) extras() (items []*javaValue) {
	for tag := s.unsigned(1); tag != tagEnd && s.err == nil; tag = s.unsigned(1) {
		switch tag {
		case tagBlock:
			s.skip(s.unsigned(1))
		case tagLongBlock:
			s.skip(s.signed(4))
		default:
			items = append(items, s.tagged(tag))
		}
	}
	return items
}
