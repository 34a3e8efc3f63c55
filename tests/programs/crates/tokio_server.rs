//! An echo server and its clients on tokio's threads, with channels, timers and blocking tasks. Its locking is sound.
//!
//! Its argument is the number of clients.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{broadcast, mpsc, watch};

async fn serve(listener: TcpListener, served: Arc<Mutex<u64>>) {
    while let Ok((mut stream, _)) = listener.accept().await {
        let served = Arc::clone(&served);
        tokio::spawn(async move {
            while let Ok(number) = stream.read_u64().await {
                *served.lock().unwrap() += 1;
                let square = tokio::task::spawn_blocking(move || number * number).await.unwrap();
                stream.write_u64(square).await.unwrap();
            }
        });
    }
}

async fn run(clients: u64) -> (u64, u64) {
    let (listener, served) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::default());
    let address = listener.local_addr().unwrap();
    tokio::spawn(serve(listener, Arc::clone(&served)));
    let (start, (answer, mut answers), (news, _)) = (watch::channel(false).0, mpsc::channel(2), broadcast::channel(4));
    let turns = Arc::new(tokio::sync::Semaphore::new(8));
    for client in 0..clients {
        let (mut start, answer, news, turns) = (start.subscribe(), answer.clone(), news.clone(), Arc::clone(&turns));
        tokio::spawn(async move {
            start.wait_for(|&has_started| has_started).await.unwrap();
            let (_turn, mut heard) = (turns.acquire().await, news.subscribe());
            let mut stream = TcpStream::connect(address).await.unwrap();
            for number in client..client + 4 {
                stream.write_u64(number).await.unwrap();
                let square = tokio::time::timeout(Duration::from_secs(600), stream.read_u64()).await;
                answer.send(square.unwrap().unwrap()).await.unwrap();
                news.send(number).unwrap();
                let _may_lag = heard.recv().await;
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
        });
    }
    start.send_replace(true);
    drop(answer);
    let mut sum = 0;
    while let Some(square) = answers.recv().await {
        sum += square;
    }
    (sum, *served.lock().unwrap())
}

fn main() {
    let clients = std::env::args().nth(1).unwrap().parse().unwrap();
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(3).enable_all().build().unwrap();
    println!("{:?}", runtime.block_on(run(clients)));
}
