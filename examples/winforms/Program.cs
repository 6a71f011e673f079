// A window with Open, Gray and Blur, and the picture's mean brightness: GrayWindow [PICTURE]

using System;
using System.Drawing;
using System.Globalization;
using System.Windows.Forms;
using Pixfuse;

internal sealed class GrayWindow : Form
{
    private readonly PictureBox picture = new PictureBox { Dock = DockStyle.Fill, SizeMode = PictureBoxSizeMode.Zoom };
    private readonly Label readOut = new Label { AutoSize = true, Anchor = AnchorStyles.Left };
    private readonly FlowLayoutPanel bar = new FlowLayoutPanel { Dock = DockStyle.Top, Height = 34 };

    private GrayWindow(string[] paths)
    {
        Text = "pixfuse";
        ClientSize = new Size(640, 480);
        AddButton("&Open", Choose);
        AddButton("&Gray", () => Change("gray(average) | opaque"));
        AddButton("&Blur", () => Change("box_blur(5)"));
        bar.Controls.Add(readOut);
        Controls.AddRange(new Control[] { picture, bar });
        if (paths.Length > 0) Shown += (sender, e) => Attempt(() => Open(paths[0]));
    }

    private void Open(string path)
    {
        using (PixelImage image = PixelImage.Load(path))
        using (picture.Image)
            picture.Image = image.View.ToBitmap();
        ShowMean();
    }

    private void Change(string pipeline)
    {
        if (!(picture.Image is Bitmap bitmap)) return;
        bitmap.Apply(pipeline);
        picture.Invalidate();
        ShowMean();
    }

    private void ShowMean()
    {
        double mean = ((Bitmap)picture.Image).Measure("gray | drop_alpha | mean")[0];
        readOut.Text = "Mean " + mean.ToString("F3", CultureInfo.CurrentCulture);
        Text = "pixfuse: " + readOut.Text;
    }

    private void Choose()
    {
        using (var dialog = new OpenFileDialog { Title = "Open a picture" })
        {
            if (dialog.ShowDialog(this) == DialogResult.OK) Open(dialog.FileName);
        }
    }

    private void AddButton(string text, Action action)
    {
        var button = new Button { Text = text };
        button.Click += (sender, e) => Attempt(action);
        bar.Controls.Add(button);
    }

    private void Attempt(Action action)
    {
        try
        {
            action();
        }
        catch (PixfuseException error)
        {
            MessageBox.Show(this, error.Message, "pixfuse");
        }
    }

    [STAThread]
    private static void Main(string[] paths) => Application.Run(new GrayWindow(paths));
}
