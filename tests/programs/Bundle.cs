// Makes a single-file app with the SDK's own bundler: HOST DIRECTORY NAME OUTPUT [OPTIONS].
using System;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using Microsoft.NET.HostModel.AppHost;
using Microsoft.NET.HostModel.Bundle;

string directory = args[1], name = args[2];
HostWriter.CreateAppHost(args[0], Path.Combine(directory, name), name + ".dll");
if (args.Length > 3)
{
    var files = Directory.GetFiles(directory).Select(path => new FileSpec(path, Path.GetFileName(path)));
    var options = args.Length > 4 ? Enum.Parse<BundleOptions>(args[4]) : BundleOptions.None;
    var bundler = new Bundler(name, args[3], options, OSPlatform.Linux, RuntimeInformation.ProcessArchitecture,
                              new Version(10, 0), false, name);
    bundler.GenerateBundle(files.ToList());
}
