package admit

import "mime"

// FileName reads the name in a Content-Disposition header. Unlike a multipart.Part's, it keeps the folders.
func FileName(disposition string) string {
	_, parameters, _ := mime.ParseMediaType(disposition)
	return parameters["filename"]
}
