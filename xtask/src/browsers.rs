//! Finds the browsers that the tests drive, or installs them.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::Shell;

use crate::setup::{self, Package};

pub struct Browser {
    /// The environment variable that overrides the search, and passes its result to the tests.
    variable: &'static str,
    /// The browser's command names on the `PATH`.
    commands: &'static [&'static str],
    /// The browser's paths within an applications folder, on macOS and on Windows.
    applications: &'static [&'static str],
    package: Package,
}

pub const CHROMIUM: Browser = Browser {
    variable: "CHROMIUM",
    commands: &["chromium", "chromium-browser", "google-chrome"],
    applications: &[
        "Google Chrome.app/Contents/MacOS/Google Chrome",
        "Chromium.app/Contents/MacOS/Chromium",
        "Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
        "Google/Chrome/Application/chrome.exe",
        "Chromium/Application/chrome.exe",
        "Microsoft/Edge/Application/msedge.exe",
    ],
    package: Package {
        what: "Chrome or Chromium (or set CHROMIUM to its path)",
        apt: &["chromium", "fonts-liberation"],
        brew: "--cask google-chrome",
        winget: "Google.Chrome",
    },
};

pub const FIREFOX: Browser = Browser {
    variable: "FIREFOX",
    commands: &["firefox-esr", "firefox"],
    applications: &["Firefox.app/Contents/MacOS/firefox", "Mozilla Firefox/firefox.exe"],
    package: Package {
        what: "Firefox (or set FIREFOX to its path)",
        apt: &["firefox-esr"],
        brew: "--cask firefox",
        winget: "Mozilla.Firefox",
    },
};

impl Browser {
    /// Sets the browser's variable, after installing it if need be.
    pub fn set_up(&self, shell: &Shell) -> Result<()> {
        if self.find(shell).is_none() {
            self.package.install(shell)?;
        }
        let path = self.find(shell).with_context(|| format!("install {}", self.package.what))?;
        shell.set_var(self.variable, path);
        Ok(())
    }

    fn find(&self, shell: &Shell) -> Option<PathBuf> {
        let variable = |name| shell.var_os(name).map(PathBuf::from);
        let on_macos =
            [Some("/Applications".into()), variable("HOME").map(|it| it.join("Applications"))];
        let on_windows = ["ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"].map(variable);
        let mut installed = (on_macos.into_iter().chain(on_windows).flatten())
            .flat_map(|folder| self.applications.iter().map(move |path| folder.join(path)));
        variable(self.variable)
            .or_else(|| self.commands.iter().find_map(|name| setup::find(shell, name)))
            .or_else(|| installed.find(|path| path.is_file()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_browser_is_found_where_macos_and_windows_install_it() {
        for (variable, browser, path) in [
            ("HOME", FIREFOX, "Applications/Firefox.app/Contents/MacOS/firefox"),
            ("LOCALAPPDATA", CHROMIUM, "Google/Chrome/Application/chrome.exe"),
        ] {
            // An unset variable and no commands leave only the application folders to search.
            let browser = Browser { variable: "NCDRE_NO_BROWSER", commands: &[], ..browser };
            let shell = Shell::new().unwrap();
            let folder = shell.create_temp_dir().unwrap();
            shell.set_var(variable, folder.path());
            shell.write_file(folder.path().join(path), "").unwrap();
            assert!(browser.find(&shell).is_some(), "{path}");
        }
    }
}
