//! "Test this device".

use js_sys::Function;
use ncdre_engine::device_test::{DeviceTest, Instruments};
use ncdre_engine::{AsyncExtractor, Model};
use wasm_bindgen::prelude::*;

use crate::error::Failure;
use crate::seconds;

/// Times the CPU, and then checks and times WebGPU if `adapter` names one. `print` gets each line of
/// the report, and `dispatches` counts the GPU's. Rejects if WebGPU fails.
#[wasm_bindgen(js_name = testDevice)]
pub async fn test_device(
    model: Vec<u8>,
    adapter: Option<String>,
    #[wasm_bindgen(js_name = isSoftware)] is_software: bool,
    #[wasm_bindgen(unchecked_param_type = "() => number")] dispatches: Function,
    #[wasm_bindgen(unchecked_param_type = "(line: string) => void")] print: Function,
) -> Result<(), Failure> {
    let print = &mut |line: &str| drop(print.call1(&JsValue::NULL, &line.into()));
    let model = Model::from_bytes(model);
    let cpu = AsyncExtractor::on_cpu(model.clone(), false)?;
    let mut test = DeviceTest::new(&cpu.info())?;
    let on_cpu =
        Instruments { clock: Some(&seconds), dispatches: None, gpu_bytes: None, compares: false };
    print(&format!("Model: {}\n\nCPU, one worker", cpu.info().name));
    test.run(async |documents, options| cpu.extract_many(documents, options).await, on_cpu, print)
        .await?;
    drop(cpu);
    let Some(adapter) = adapter else { return Ok(()) };

    print(&format!("\nWebGPU: {adapter}"));
    let exact = AsyncExtractor::on_cpu(model.clone(), true)?;
    test.set_reference(async |documents, options| exact.extract_many(documents, options).await)
        .await?;
    drop(exact);
    let started = seconds();
    let gpu = AsyncExtractor::on_gpu(model).await?;
    print(&match is_software {
        true => {
            "  passed the device check; it is a software adapter, so it is not timed".to_owned()
        }
        false => format!("  passed the device check, {:.1} s after opening", seconds() - started),
    });
    let count = || dispatches.call0(&JsValue::NULL).ok().and_then(|it| it.as_f64());
    let count = || count().unwrap_or_default() as usize;
    let on_gpu = Instruments {
        clock: on_cpu.clock.filter(|_| !is_software),
        dispatches: Some(&count),
        gpu_bytes: gpu.gpu_bytes(),
        compares: true,
    };
    test.run(async |documents, options| gpu.extract_many(documents, options).await, on_gpu, print)
        .await?;
    print("WebGPU agrees with the CPU.");
    Ok(())
}
