//! Gives the shared library the name under which it is installed, so that programs find it there.

use std::env;

fn main() {
    // Before 1.0, each minor version has an ABI of its own.
    let abi = concat!(env!("CARGO_PKG_VERSION_MAJOR"), ".", env!("CARGO_PKG_VERSION_MINOR"));
    if env::var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|vendor| vendor == "apple") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libreglaze_c.dylib");
    } else if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "android") {
        // An APK holds only files that end in `.so`.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libreglaze_c.so");
    } else if env::var_os("CARGO_CFG_UNIX").is_some() {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libreglaze_c.so.{abi}");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
