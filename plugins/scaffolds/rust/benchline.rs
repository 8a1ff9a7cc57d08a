//! The SDK for Benchline parsers in Rust: version 1 of the plugin interface.
#![allow(dead_code)]

use std::io::{self, BufRead, BufWriter, Stdout, Write};

pub struct Parser {
    pub name: &'static str,
    pub version: &'static str,
    /// It runs only on uploads that hold one of these.
    pub matches: &'static [&'static str],
    /// It wants uploads as they were sent, not cleaned.
    pub raw: bool,
    pub parse: fn(&mut Input, &mut Output),
}

pub struct Line {
    /// The line, without its end.
    pub text: String,
    /// Its number, from 1.
    pub number: usize,
    /// The upload stops here with no line end, so digits may be missing.
    pub truncated: bool,
}

/// An upload: an iterator over its lines.
pub struct Input {
    hints: Vec<String>,
    lines_read: usize,
}

impl Input {
    /// What the uploader stated for "benchmark", "size" or "param.KEY".
    pub fn hint(&self, key: &str) -> Option<&str> {
        self.hints.iter().find_map(|hint| hint.strip_prefix(key)?.strip_prefix('='))
    }
}

impl Iterator for Input {
    type Item = Line;

    fn next(&mut self) -> Option<Line> {
        let mut bytes = Vec::new();
        io::stdin().lock().read_until(b'\n', &mut bytes).expect("read the upload");
        let truncated = *bytes.last()? != b'\n';
        if !truncated {
            bytes.pop();
        }
        self.lines_read += 1;
        Some(Line { text: String::from_utf8_lossy(&bytes).into_owned(), number: self.lines_read, truncated })
    }
}

/// What a library uses for a range of sizes.
#[derive(Default)]
pub struct Choice<'a> {
    /// What was chosen, such as "protocol" or "algorithm".
    pub kind: &'a str,
    /// The operation that it is for. Empty means any.
    pub subject: &'a str,
    pub from: f64,
    /// The last size, or `None` for an open range.
    pub to: Option<f64>,
    pub value: &'a str,
    /// The transports and devices, if the text names them.
    pub via: &'a str,
    /// The library counted messages for the subject.
    pub used: bool,
}

pub struct Output(BufWriter<Stdout>);

impl Output {
    /// Prints a record whose fields are all text:
    ///
    /// - `["param", KEY, VALUE]`, `["info", KEY, VALUE]`, `["launch", KEY]`
    /// - `["metric", NAME, UNIT, "lower" or "higher"]`, with `"headline"` added for one
    /// - `["axis", NAME, UNIT, "log" or "linear"]`
    /// - `["stack", NAME, VERSION]`, `["setting", NAME, VALUE]`, `["status", "partial" or "failed", REASON]`
    pub fn record(&mut self, fields: &[&str]) {
        let escape = |field: &&str| field.replace('\\', "\\\\").replace('\t', "\\t").replace('\n', "\\n");
        let fields: Vec<String> = fields.iter().map(escape).collect();
        writeln!(self.0, "{}", fields.join("\t")).expect("write a record");
    }

    /// Opens the results of one launch of a benchmark.
    pub fn table(&mut self, benchmark: &str, line: usize) {
        self.record(&["table", benchmark, &line.to_string()]);
    }

    /// Reports a doubt about a line, or about the whole upload if `line` is 0.
    pub fn warning(&mut self, line: usize, text: &str) {
        self.record(&["warning", &line.to_string(), text]);
    }

    /// Reports a choice. It needs no table.
    pub fn choice(&mut self, choice: Choice) {
        let to = choice.to.map_or("-".to_string(), |size| size.to_string());
        let used = if choice.used { "used" } else { "-" };
        self.record(&["choice", choice.kind, choice.subject, &choice.from.to_string(), &to, choice.value, choice.via, used]);
    }

    /// Reports one value of a declared metric. A test such as a barrier has no size.
    pub fn point(&mut self, metric: &str, size: Option<f64>, value: f64) {
        if !value.is_finite() || size.map_or(false, |size| !size.is_finite() || size < 0.0) {
            return self.warning(0, "a value is left out, as it or its size is not a usable number");
        }
        let size = size.map_or("-".to_string(), |size| size.to_string());
        self.record(&["point", metric, &size, &value.to_string()]);
    }
}

/// Answers the host. Call it from `main`.
pub fn run(parser: Parser) {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let mut out = Output(BufWriter::new(io::stdout()));
    match args.first().map(String::as_str) {
        Some("describe") => {
            out.record(&["parser", "1", parser.name, parser.version]);
            for text in parser.matches {
                out.record(&["match", text]);
            }
            if parser.raw {
                out.record(&["input", "raw"]);
            }
        }
        Some("parse") if args.len() >= 2 => (parser.parse)(&mut Input { hints: args[2..].to_vec(), lines_read: 0 }, &mut out),
        _ => {
            eprintln!("usage: describe | parse NAME [HINT=VALUE...] < FILE");
            std::process::exit(2);
        }
    }
    out.0.flush().expect("write the records");
}
