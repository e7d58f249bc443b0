//! A page in headless Chromium, driven through the DevTools protocol. Keys and the mouse enter as a user's do, so the
//! browser's own handling of focus and scrolling is part of what is tested.

use serde_json::{Value, json};
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{env, fs, thread};
use tempfile::TempDir;

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(180);

const WINDOW_HEIGHT: u32 = 900;

/// Chromium takes the protocol on descriptors 3 and 4, which only a shell can set up without `unsafe`.
const WITH_PIPES: &str = r#"exec "$0" "$@" 3<&0 4>&1 0</dev/null 1>&2"#;

/// Runs before the page's own script.
const WATCH: &str = r#"const problems = [];
    addEventListener("error", (event) => problems.push(event.message));
    addEventListener("securitypolicyviolation", (event) => problems.push(event.blockedURI));"#;

/// The protocol's bits for the keys that are held.
pub const CONTROL: u8 = 2;
pub const SHIFT: u8 = 8;

fn program() -> OsString {
    let is_on_path = |name: &&str| env::split_paths(&env::var_os("PATH").unwrap()).any(|dir| dir.join(name).is_file());
    let found = || ["chromium", "chromium-browser", "google-chrome"].into_iter().find(is_on_path).map(OsString::from);
    let named = env::var_os("CHROMIUM").filter(|path| !path.is_empty());
    named.or_else(found).expect("Chromium is not on PATH: install it, or set CHROMIUM to its program")
}

fn is_root() -> bool {
    Command::new("id").arg("-u").output().is_ok_and(|output| output.stdout == b"0\n")
}

pub struct Page {
    browser: Child,
    messages: Receiver<Value>,
    last_call: u64,
    /// The tab that calls go to, once there is one.
    session: Option<Value>,
    folder: TempDir,
}

impl Page {
    /// Opens a document in a window of this width, and then runs `script` in it.
    pub fn open(html: &str, width: u32, script: &str) -> Self {
        let mut page = Self::start();
        let file = page.folder.path().join("page.html");
        fs::write(&file, html).unwrap();
        let tab = page.call("Target.createTarget", json!({"url": "about:blank"}));
        let mut attached = page.call("Target.attachToTarget", json!({"targetId": tab["targetId"], "flatten": true}));
        page.session = Some(attached["sessionId"].take());
        let window = json!({"width": width, "height": WINDOW_HEIGHT, "deviceScaleFactor": 1, "mobile": false});
        page.call("Emulation.setDeviceMetricsOverride", window);
        page.call("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
        page.call("Page.enable", json!({}));
        page.call("Page.addScriptToEvaluateOnNewDocument", json!({"source": WATCH}));
        page.call("Page.navigate", json!({"url": format!("file://{}", file.display())}));
        page.wait_until("location.protocol === 'file:' && document.readyState === 'complete'");
        page.eval(script);
        page
    }

    fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut browser = Command::new("sh")
            .args(["-c", WITH_PIPES])
            .arg(program())
            .args([
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
            ])
            .args(["--disable-component-update", "--disable-sync", "--hide-scrollbars", "--disable-smooth-scrolling"])
            .arg("--remote-debugging-pipe")
            .args(is_root().then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(fs::File::create(folder.path().join("log")).unwrap())
            .spawn()
            .expect("Chromium cannot be started");
        let output = BufReader::new(browser.stdout.take().unwrap());
        let (sender, messages) = mpsc::channel();
        thread::spawn(move || {
            for message in output.split(0).map_while(Result::ok) {
                let Ok(message) = serde_json::from_slice(&message) else { return };
                _ = sender.send(message);
            }
        });
        Self { browser, messages, last_call: 0, session: None, folder }
    }

    fn send(&mut self, method: &str, parameters: Value) -> std::io::Result<()> {
        self.last_call += 1;
        let mut request = json!({"id": self.last_call, "method": method, "params": parameters});
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        self.browser.stdin.as_mut().unwrap().write_all(format!("{request}\0").as_bytes())
    }

    #[track_caller]
    fn call(&mut self, method: &str, parameters: Value) -> Value {
        if self.send(method, parameters).is_ok() {
            while let Ok(mut message) = self.messages.recv_timeout(PATIENCE) {
                if message["id"] == self.last_call {
                    assert!(message["error"].is_null(), "{method}: {message}");
                    return message["result"].take();
                }
            }
        }
        panic!("Chromium did not answer {method}: {}", fs::read_to_string(self.folder.path().join("log")).unwrap());
    }

    /// The value of an expression. So far, the page must have raised no error and asked for nothing.
    #[track_caller]
    pub fn eval(&mut self, expression: &str) -> Value {
        let [value, problems] = [expression, "typeof problems === 'undefined' ? [] : problems"].map(|expression| {
            let mut answer = self.call("Runtime.evaluate", json!({"expression": expression, "returnByValue": true}));
            assert!(answer["exceptionDetails"].is_null(), "{expression}: {answer}");
            answer["result"]["value"].take()
        });
        assert_eq!(problems, json!([]));
        value
    }

    #[track_caller]
    pub fn wait_until(&mut self, condition: &str) {
        let deadline = Instant::now() + PATIENCE;
        while self.eval(condition) != true {
            assert!(Instant::now() < deadline, "never true: {condition}");
            thread::sleep(Duration::from_millis(20));
        }
    }

    /// `key` is a character, or `Tab`, `Enter` or `Escape`. The page has handled it when this returns.
    pub fn press_with(&mut self, held: u8, key: &str) {
        // The browser's own actions go by these codes, and by the text that a key types.
        let (code, text) = match key {
            "Tab" => (9, ""),
            "Enter" => (13, "\r"),
            "Escape" => (27, ""),
            " " => (32, " "),
            character => (0, character),
        };
        for (phase, text) in [("keyDown", text), ("keyUp", "")] {
            let event =
                json!({"type": phase, "key": key, "text": text, "windowsVirtualKeyCode": code, "modifiers": held});
            self.call("Input.dispatchKeyEvent", event);
        }
    }

    pub fn press(&mut self, key: &str) {
        self.press_with(0, key);
    }

    pub fn write(&mut self, text: &str) {
        for character in text.chars() {
            self.press(&character.to_string());
        }
    }

    /// Presses Tab until the focus is on an element that this selector matches.
    #[track_caller]
    pub fn tab_to(&mut self, selector: &str) {
        const MOST_STOPS: usize = 300;
        for _ in 0..MOST_STOPS {
            if self.eval(&format!("document.activeElement.matches({})", json!(selector))) == true {
                return;
            }
            self.press("Tab");
        }
        panic!("Tab does not reach {selector}, and ends at {}", self.eval("document.activeElement.outerHTML"));
    }

    /// Turns the wheel over a point of the window. The page may scroll only after this returns.
    pub fn turn_wheel(&mut self, held: u8, [x, y]: [f64; 2], pixels: i32) {
        let event = json!({"type": "mouseWheel", "x": x, "y": y, "deltaX": 0, "deltaY": pixels, "modifiers": held});
        self.call("Input.dispatchMouseEvent", event);
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        // Asked to close, it takes its other processes with it before their folder is removed.
        self.session = None;
        if self.send("Browser.close", json!({})).is_ok() {
            while self.messages.recv_timeout(PATIENCE).is_ok() {}
        }
        _ = self.browser.kill();
        _ = self.browser.wait();
    }
}
