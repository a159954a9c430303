package transcript

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"iter"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/state/jsonfile"
)

// maxLineBytes is the length of the longest record. A longer line counts as damaged.
const maxLineBytes = 128 << 20

// A Log is a transcript that is open for reading. Opening it notes where each
// record is and how they are linked; content is read only when it is asked
// for, so memory does not grow with the file. It is not safe for concurrent use.
type Log struct {
	file *os.File
	// ofAgent is true of a subagent's own file. In any other, its records are passed over.
	ofAgent bool
	entries []*entry
	kinds   map[string]string
	seed    maphash.Seed
	// byUUID maps a uuid to its place in entries.
	byUUID map[string]int
	// damaged holds the numbers of the lines that could not be read.
	damaged map[int]bool
	// gaps counts the links that led nowhere.
	gaps int
	// end, unless zero, is the place before which the conversation ends.
	end int
}

// An entry is what is known of a record without reading it again.
type entry struct {
	offset       int64
	length, line int32
	kind         string
	uuid, parent string
	// replyID is a hash of the message's id, in an assistant record. First is true if the
	// record says that it starts a reply.
	replyID uint64
	first   bool
	// ours is true if rein wrote the record, and unwatched if it had no checkpoints then.
	ours, unwatched bool
	// isResult is true of a user record that holds a tool's result.
	isResult bool
}

// The kinds of entry, besides the types of record: system records that matter.
const (
	kindBoundary  = "compact_boundary"
	kindRewind    = "rein_rewind"
	kindModel     = "rein_model"
	kindShape     = "rein_shape"
	kindUncompact = "rein_uncompact"
)

// Open reads the outline of a transcript. Damaged lines are passed over.
func Open(path string) (*Log, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	l := &Log{file: file, ofAgent: isSidechain(path), kinds: map[string]string{}, seed: maphash.MakeSeed(), byUUID: map[string]int{}, damaged: map[int]bool{}}
	if err := eachLine(file, l.note); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return l, nil
}

// Has reports whether a record has a uuid.
func (l *Log) Has(uuid string) bool {
	_, found := l.byUUID[uuid]
	return found
}

// Has is [Log.Has] for a file, which has nothing if it cannot be read. It makes no
// outline unless the uuid is somewhere in the text, so a new one costs no memory by the file's size.
func Has(path, uuid string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	text, isMentioned := []byte(uuid), false
	err = eachLine(file, func(_ int, _ int64, line []byte) error {
		isMentioned = isMentioned || bytes.Contains(line, text)
		return nil
	})
	if err != nil || !isMentioned {
		return false
	}
	log, err := Open(path)
	if err != nil {
		return false
	}
	defer log.Close()
	return log.Has(uuid)
}

// Close closes the file.
func (l *Log) Close() error { return l.file.Close() }

// eachLine calls visit with each line's number, offset and bytes, which are
// valid only during the call. A line that is too long is given as a lone "!".
func eachLine(r io.Reader, visit func(number int, offset int64, line []byte) error) error {
	reader := bufio.NewReaderSize(r, 128<<10) // A server opens many at once.
	var long []byte
	for number, offset := 1, int64(0); ; number++ {
		line, err := reader.ReadSlice('\n')
		size := len(line)
		for long = long[:0]; errors.Is(err, bufio.ErrBufferFull); size += len(line) {
			if len(long) < maxLineBytes {
				long = append(long, line...)
			}
			line, err = reader.ReadSlice('\n')
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if size > maxLineBytes {
			line = []byte("!")
		} else if len(long) > 0 {
			long = append(long, line...)
			line = long
		}
		if visitErr := visit(number, offset, line); visitErr != nil || err != nil {
			return visitErr
		}
		offset += int64(size)
	}
}

// parse returns a view of a JSON text, which is valid only while data is unchanged.
func parse(data []byte) gjson.Result {
	return gjson.Parse(unsafe.String(unsafe.SliceData(data), len(data)))
}

// trim returns the record on a line, and how far into the line it starts. A
// crash can leave NUL bytes before one, and an editor a byte order mark.
func trim(line []byte) (record []byte, skipped int) {
	record = bytes.TrimLeft(line, "\x00 \t\ufeff")
	return bytes.TrimRight(record, "\r\n \t"), len(line) - len(record)
}

func (l *Log) note(number int, offset int64, line []byte) error {
	line, skipped := trim(line)
	if len(line) == 0 {
		return nil
	}
	e := entry{offset: offset + int64(skipped), length: int32(len(line)), line: int32(number)}
	fields, ok := ownRecord(line)
	if !ok {
		fields, ok = outlineOf(line)
	}
	_, isRepeat := l.byUUID[string(fields.uuid)]
	switch e.kind = l.intern(fields.kind); {
	case !ok || e.kind == "":
		l.damaged[number] = true
		return nil
	case e.kind == typeSession && parse(line).Get("format").Int() > format:
		return jsonfile.TooNew(l.file.Name())
	case fields.isSidechain && !l.ofAgent || isRepeat:
		return nil
	case e.kind == typeSystem && slices.Contains([]string{kindBoundary, kindRewind, kindModel, kindShape, kindUncompact}, string(fields.subtype)):
		e.kind = l.intern(fields.subtype)
	case e.kind == typeAssistant:
		e.replyID, e.first = maphash.String(l.seed, parse(fields.message).Get("id").Str), fields.isFirstBlock
	case e.kind == typeUser:
		e.isResult = bytes.Contains(fields.message, []byte(`"tool_result"`))
	}
	if len(fields.uuid) > 0 {
		e.uuid, e.ours, e.unwatched = string(fields.uuid), fields.isOurs, fields.isUnwatched
		if parent, ok := l.byUUID[string(fields.parent)]; ok {
			e.parent = l.entries[parent].uuid // One copy serves both.
		} else if e.parent = string(fields.parent); e.parent == "" && !fields.isRoot && len(l.byUUID) > 0 {
			e.parent = "missing" // Only null starts a conversation anew.
		}
		l.byUUID[e.uuid] = len(l.entries)
	}
	l.entries = append(l.entries, &e)
	return nil
}

func (l *Log) intern(kind []byte) string {
	if _, ok := l.kinds[string(kind)]; !ok {
		l.kinds[string(kind)] = string(kind)
	}
	return l.kinds[string(kind)]
}

// A Record is one line of a transcript.
type Record struct {
	// Type is the record's, or for a system record that matters, its subtype.
	Type, UUID string
	Line       int
	gjson.Result
}

// Time returns when the record was written, or the zero time.
func (r Record) Time() time.Time {
	t, _ := time.Parse(time.RFC3339Nano, r.Get("timestamp").Str)
	return t
}

// read returns a record, or notes that it is damaged.
func (l *Log) read(i int) (Record, bool) {
	e := l.entries[i]
	data := make([]byte, e.length)
	if _, err := l.file.ReadAt(data, e.offset); err != nil || !gjson.ValidBytes(data) {
		l.damaged[int(e.line)] = true
		return Record{}, false
	}
	return Record{e.kind, e.uuid, int(e.line), parse(data)}, true
}

// All yields the records of some types, or of every type, in the file's order.
// Abandoned branches are among them.
func (l *Log) All(types ...string) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		for i := range l.entries {
			if !l.entries[i].isOneOf(types) {
				continue
			}
			if record, ok := l.read(i); ok && !yield(record) {
				return
			}
		}
	}
}

func (e *entry) isOneOf(types []string) bool {
	return len(types) == 0 || slices.Contains(types, e.kind)
}

// CostUSD adds up the requests that rein has made in the session, on every branch.
func (l *Log) CostUSD() (total float64) {
	for record := range l.All(typeReplyEnd) {
		total += record.Get("costUSD").Float()
	}
	return total
}

// Damage describes what has been found unreadable so far, or is "".
func (l *Log) Damage() string {
	var parts []string
	if lines := slices.Sorted(maps.Keys(l.damaged)); len(lines) > 0 {
		shown := strings.Trim(strings.Join(strings.Fields(fmt.Sprint(lines[:min(len(lines), 5)])), ", "), "[]")
		parts = append(parts, fmt.Sprintf("%d damaged record(s) were skipped, at line %s", len(lines), shown))
	}
	if l.gaps > 0 {
		parts = append(parts, fmt.Sprintf("%d record(s) named a parent that is missing or circular, and were joined to the record before", l.gaps))
	}
	if parts == nil {
		return ""
	}
	return fmt.Sprintf("In %s, %s. The rest is intact.", l.file.Name(), strings.Join(parts, "; "))
}
