package api_test

import (
	"bytes"
	"compress/gzip"
	"mime/multipart"
	"strings"
	"testing"

	"benchline/internal/model"
	"benchline/internal/server"
	"benchline/internal/test/testenv"
)

func packed(text string) string {
	var buffer bytes.Buffer
	writer := gzip.NewWriter(&buffer)
	_, _ = writer.Write([]byte(text))
	writer.Close()
	return buffer.String()
}

// form returns a multipart body, and its content type. Fields whose names start with "file" are files.
func form(fields ...string) (body, contentType string) {
	var buffer bytes.Buffer
	writer := multipart.NewWriter(&buffer)
	for i := 0; i < len(fields); i += 2 {
		if strings.HasPrefix(fields[i], "file") {
			part, _ := writer.CreateFormFile(fields[i], "osu.txt")
			_, _ = part.Write([]byte(fields[i+1]))
		} else {
			_ = writer.WriteField(fields[i], fields[i+1])
		}
	}
	writer.Close()
	return buffer.String(), writer.FormDataContentType()
}

func TestEveryWayOfSendingTheSameOutputIsOneRun(t *testing.T) {
	onEachStore(t, nil, func(t *testing.T, s *site) {
		raw := string(testenv.OSULatency(1, 1)) + "a+b=%zz\r\n"
		id := s.field("id", 201, "POST /runs?system=vm", raw, "Content-Type", "application/x-www-form-urlencoded")
		plainForm, plainType := form("file", raw, "system", "vm")
		packedForm, packedType := form("file1", packed(raw))
		for name, again := range map[string]string{
			"gzip":               s.field("id", 200, "POST /runs?system=vm", packed(raw), "Content-Encoding", "gzip"),
			"undeclared gzip":    s.field("id", 200, "POST /runs?system=vm&label.empty=", packed(raw)),
			"form":               s.field("id", 200, "POST /runs", plainForm, "Content-Type", plainType),
			"gzip within a form": s.field("id", 200, "POST /runs?system=vm", packedForm, "Content-Type", packedType),
		} {
			if again != id {
				t.Errorf("%s made the run %s, want %s", name, again, id)
			}
		}
		if got := s.want(200, "GET /runs/"+id+"/raw", ""); string(got.Body) != raw || got.Header.Get("X-Content-Type-Options") != "nosniff" {
			t.Errorf("the raw text came back as %q, with %v", got.Body, got.Header)
		}
		s.want(201, "POST /runs?system=vm&launch=2", raw)
	})
}

func TestOutputThatNoParserKnowsIsKept(t *testing.T) {
	onEachStore(t, nil, func(t *testing.T, s *site) {
		id := s.field("id", 422, "POST /runs", "<script>no benchmark</script>\n")
		if raw := s.want(200, "GET /runs/"+id+"/raw", "").Body; string(raw) != "<script>no benchmark</script>\n" {
			t.Errorf("the raw text is %q", raw)
		}
		s.wantRefusal(422, "--data-binary", "POST /runs", "osu.txt")
		if status := s.field("status", 201, "POST /runs?exit_code=139&benchmark=osu_bw", ""); status != "failed" {
			t.Errorf("a silent crash is %s", status)
		}
	})
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	smallLimits := func(o *server.Options) {
		o.Limits = model.DefaultLimits()
		o.Limits.UploadBytes, o.Limits.Points = 1<<20, 100
	}
	onEachStore(t, smallLimits, func(t *testing.T, s *site) {
		raw := string(testenv.OSULatency(1, 1))
		twoFiles, formType := form("file1", raw, "file2", raw)
		s.wantRefusal(400, "more than one file", "POST /runs", twoFiles, "Content-Type", formType)
		s.wantRefusal(400, "Content-Encoding", "POST /runs", raw, "Content-Encoding", "br")
		s.wantRefusal(401, "Bearer TOKEN", "GET /runs", "", "Authorization", "Basic YTpi")
		for _, bad := range []struct {
			status            int
			cause, line, body string
		}{
			{400, `"systme"`, "POST /runs?systme=x", raw},
			{400, "more than once", "POST /runs?system=a&system=b", raw},
			{400, "percent-encode", "POST /runs?label.a=b;c", raw},
			{400, "not a time", "POST /runs?time=now", raw},
			{400, "empty", "POST /runs", ""},
			{400, "cut short", "POST /runs", packed(raw)[:100]},
			{413, "--max-upload", "POST /runs", packed(strings.Repeat("\n", 2<<20))},
			{413, "--max-points", "POST /runs", strings.Repeat(raw, 5)},
			{413, "--max-metadata-value", "POST /runs?info.a=" + strings.Repeat("x", 9000), raw},
			{400, "NUL", "GET /runs?search=%00", ""},
			{400, "1000", "GET /runs?limit=1001", ""},
			{400, "cursor", "GET /runs?cursor=nonsense", ""},
			{400, "cursor", "GET /plugins?cursor=nonsense", ""},
			{400, "unparsed", "GET /runs?status=broken", ""},
			{404, "nothing", "GET /runs/nothing", ""},
			{404, "", "GET /series/%00%ff/trend", ""},
			{404, "", "GET /findings/%00%ff", ""},
			{404, "openapi.json", "GET /nowhere", ""},
			{405, "PUT", "PUT /runs", ""},
			{400, "head is missing", "GET /compare", ""},
			{400, `no "="`, "GET /compare?head=1.16.0", ""},
			{400, "alpha", "GET /compare?head=ucx=1&alpha=5", ""},
			{400, "threshold", "GET /compare?head=ucx=1&threshold=NaN", ""},
			{400, "rows and columns", "GET /matrix?rows=ucx", ""},
			{400, "acknowledged", "GET /findings?state=done", ""},
			{400, `"scope"`, "POST /tokens", `{"name": "a", "scope": "read"}`},
			{400, "", "POST /plugins", "not wasm"},
			{400, "", "PUT /rules", "nonsense: ["},
		} {
			s.wantRefusal(bad.status, bad.cause, bad.line, bad.body)
		}
		if runs := s.list("/runs?"); len(runs) != 0 {
			t.Errorf("%d refused uploads were stored", len(runs))
		}
	})
}
