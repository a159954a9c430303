package message

// IsQuoted reports whether a block is a document that comes as text.
func IsQuoted(b Block) bool { return b.Kind == KindDocument && b.Base64 == "" && b.Text != "" }

// CannotAttach reports whether a block is anything but a whole image or document.
func CannotAttach(b Block) bool {
	return !IsQuoted(b) && (b.Kind != KindImage && b.Kind != KindDocument || b.MediaType == "" || b.Base64 == "")
}
